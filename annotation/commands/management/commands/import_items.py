from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.commands.base import ProductCommand, progress_bar
from labeling.campaigns import find_campaign
from labeling.importing.items import import_items


class Command(ProductCommand):
    help = "Add a file's items to a campaign: columns id, text and source, of which only text is required."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("file", type=Path)

    def handle(self, *, slug: str, file: Path, **options: Any) -> None:
        with progress_bar("Importing") as progress:
            report = import_items(find_campaign(slug), file, progress=progress)
        self.stdout.write(str(report))
