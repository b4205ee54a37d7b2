from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.commands.base import ProductCommand, progress_bar
from labeling.campaigns import find_campaign
from labeling.importing.votes import import_votes


class Command(ProductCommand):
    help = "Add votes collected elsewhere, in file order: columns item, annotator, label and maybe markers."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("file", type=Path)

    def handle(self, *, slug: str, file: Path, **options: Any) -> None:
        with progress_bar("Importing") as progress:
            report = import_votes(find_campaign(slug), file, progress=progress)
        self.stdout.write(str(report))
