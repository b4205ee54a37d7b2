from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.commands.base import ProductCommand
from labeling.reading import ITEMS, read_rows
from ml.runs import find_run, predict


class Command(ProductCommand):
    help = "Print one label a line for a file's texts, in order."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("run", type=int)
        parser.add_argument("file", type=Path)

    def handle(self, *, run: int, file: Path, **options: Any) -> None:
        for label in predict(find_run(run), (row["text"] for row in read_rows(file, ITEMS))):
            self.stdout.write(label)
