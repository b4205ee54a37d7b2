from argparse import ArgumentParser
from typing import Any

from annotation.commands.base import ProductCommand, progress_bar
from labeling.releases.store import find_release
from ml.classifiers import DEFAULT
from ml.runs import train


class Command(ProductCommand):
    help = "Train a model on a release, and print its scores."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--track", type=int, choices=[1, 2], required=True)
        parser.add_argument("--model", default=DEFAULT)
        parser.add_argument("--with-dev", action="store_true", help="after tuning, train on dev too")
        parser.add_argument("--json", action="store_true")

    def handle(self, *, name: str, track: int, model: str, with_dev: bool, **options: Any) -> None:
        with progress_bar("Training") as progress:
            run = train(find_release(name), track, model, with_dev=with_dev, progress=progress)
        self.report({"run": run.pk, "model": run.model, "parameters": run.parameters, **run.scores}, options["json"])
