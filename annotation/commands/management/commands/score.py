from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.commands.base import ProductCommand
from ml.scoring import common_labels, score


class Command(ProductCommand):
    help = "Score a file of predictions against gold labels."
    migrates = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("gold", type=Path)
        parser.add_argument("predictions", type=Path)
        parser.add_argument("--track", choices=["1", "2"], required=True)
        parser.add_argument("--json", action="store_true")

    def handle(self, *, gold: Path, predictions: Path, track: str, **options: Any) -> None:
        true, predicted = _labels(gold), _labels(predictions)
        self.report(score(true, predicted, common_labels({*true}) if track == "2" else ()), options["json"])


def _labels(path: Path) -> list[str]:
    return [line.split("\t")[-1].strip() for line in path.read_text("utf-8-sig").split("\n") if line.strip()]
