from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.commands.base import ProductCommand
from labeling.releases.exporting import export_to_folder
from labeling.releases.formats import FORMATS
from labeling.releases.store import find_release


class Command(ProductCommand):
    help = "Write a release's files into a folder."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument("dir", type=Path)
        parser.add_argument("--format", default="dsl-tl", choices=list(FORMATS))

    def handle(self, *, name: str, dir: Path, format: str, **options: Any) -> None:
        for path in export_to_folder(find_release(name), dir, format):
            self.stdout.write(str(path))
