from argparse import ArgumentParser
from dataclasses import fields
from pathlib import Path
from typing import Any

from annotation.commands.base import ProductCommand, progress_bar
from annotation.commands.reading import add_reading_arguments, reading_options
from labeling.campaigns import find_campaign
from labeling.importing.items import import_items
from labeling.importing.sampling import LENGTH_UNITS, Sampling
from labeling.reading.schemas import SOURCED_ITEMS


class Command(ProductCommand):
    help = "Add a file's items to a campaign: columns id, text and source, of which only text is required."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("file", type=Path)
        parser.add_argument("--controls", action="store_true", help="control items, whose labels are known answers")
        parser.add_argument("--dry-run", action="store_true", help="check the file and show it; store nothing")
        parser.add_argument("--json", action="store_true")
        add_reading_arguments(parser, SOURCED_ITEMS)
        group = parser.add_argument_group("sampling")
        group.add_argument(
            "--per-source", "--sample", type=int, metavar="N", help="draw N items at random for each source label"
        )
        group.add_argument("--seed", type=int, default=0, help="of that draw (default: 0)")
        group.add_argument("--min-length", type=int, metavar="N", help="leave out shorter texts")
        group.add_argument("--max-length", type=int, metavar="N", help="leave out longer texts")
        group.add_argument("--length-in", choices=LENGTH_UNITS, default=LENGTH_UNITS[0], help="(default: characters)")
        group.add_argument("--skip-other-labels", action="store_true", help="leave out rows of other languages")

    def handle(self, *, slug: str, file: Path, controls: bool, dry_run: bool, json: bool, **options: Any) -> None:
        sampling = Sampling(**{field.name: options[field.name] for field in fields(Sampling)})
        with progress_bar("Importing") as progress:
            report = import_items(
                find_campaign(slug),
                file,
                reading_options(options),
                controls=controls,
                sampling=sampling,
                dry_run=dry_run,
                progress=progress,
            )
        if json:
            self.report(report.as_dict(), as_json=True)
        else:
            self.stdout.write(str(report))
