import json
from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path
from typing import Any

from annotation.commands.base import ProductCommand, progress_bar
from labeling.releases.store import find_release
from ml.classifiers import CLASSIFIERS, DEFAULT
from ml.runs import served_run, train


class Command(ProductCommand):
    help = "Train a model on a release, and print its scores."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", help="the release")
        parser.add_argument("--track", type=int, choices=[1, 2], required=True)
        parser.add_argument("--model", default=DEFAULT, help=f"one of {', '.join(CLASSIFIERS)}; by default {DEFAULT}")
        parser.add_argument("--with-dev", action="store_true", help="after tuning, train on dev too")
        parser.add_argument("--extra", metavar="RELEASE|FILE", help="further labelled text to train on")
        parser.add_argument("--members", nargs="+", metavar="MODEL", help="the members of an ensemble")
        parser.add_argument(
            "--set",
            type=_parameter,
            action="append",
            default=[],
            metavar="NAME=VALUE",
            help="a parameter of the model, such as epochs=1; can be repeated",
        )
        parser.add_argument("--json", action="store_true")

    def handle(self, *, name: str, track: int, model: str, extra: str | None, **options: Any) -> None:
        release, parameters = find_release(name), dict(options["set"])
        if options["members"]:
            parameters["members"] = " ".join(options["members"]).replace(",", " ").split()
        source = (
            None if not extra else Path(extra) if Path(extra).suffix or Path(extra).is_file() else find_release(extra)
        )
        with progress_bar("Training") as progress:
            run = train(
                release,
                track,
                model,
                with_dev=options["with_dev"],
                parameters=parameters,
                extra=source,
                progress=progress,
            )
        scores = run.scores if options["json"] else {split: _in_brief(of) for split, of in run.scores.items()}
        facts = {"run": run.pk, "model": run.model, "parameters": run.parameters, "extra": run.extra or None}
        self.report({**facts, "served": served_run(release, track) == run, **scores}, options["json"])


def _parameter(typed: str) -> tuple[str, Any]:
    name, equals, value = typed.partition("=")
    if not equals:
        raise ArgumentTypeError(f"write NAME=VALUE, not “{typed}”")
    try:
        return name.replace("-", "_"), json.loads(value)
    except ValueError:
        return name.replace("-", "_"), value


def _in_brief(scores: dict[str, Any]) -> dict[str, Any]:
    line = "precision {precision:.3f}, recall {recall:.3f}, F1 {f1:.3f}, of {support:,}"
    return {
        "macro_f1": scores["macro_f1"],
        "interval": "{:.3f} to {:.3f}".format(*scores["interval"]),
        "labels": {label: line.format(**figures) for label, figures in scores["labels"].items()},
    }
