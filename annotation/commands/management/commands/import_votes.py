from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.commands.base import ProductCommand, progress_bar
from annotation.commands.reading import add_reading_arguments, reading_options
from labeling.campaigns import find_campaign
from labeling.importing.votes import import_votes
from labeling.reading import VOTES


class Command(ProductCommand):
    help = "Add votes collected elsewhere, in file order: columns item, annotator, label and maybe markers."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("file", type=Path)
        parser.add_argument("--dry-run", action="store_true", help="check the file and show it; store nothing")
        parser.add_argument("--json", action="store_true")
        add_reading_arguments(parser, VOTES)

    def handle(self, *, slug: str, file: Path, dry_run: bool, json: bool, **options: Any) -> None:
        with progress_bar("Importing") as progress:
            report = import_votes(
                find_campaign(slug), file, reading_options(options), dry_run=dry_run, progress=progress
            )
        if json:
            self.report(report.as_dict(), as_json=True)
        else:
            self.stdout.write(str(report))
