from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.commands.base import ProductCommand, progress_bar
from annotation.commands.reading import add_reading_arguments, reading_options
from labeling.campaigns import find_campaign
from labeling.importing.mturk import BATCH_RESULTS, HitLayout, import_mturk, parse_label_pairs


class Command(ProductCommand):
    help = "Add the sentences and votes of a Mechanical Turk batch results file."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("file", type=Path)
        parser.add_argument(
            "--label", action="extend", nargs="+", default=[], metavar="ANSWER=LABEL", help="what an answer stands for"
        )
        parser.add_argument("--text-column", default="", metavar="C", help="the Input column with the sentence")
        parser.add_argument("--answer-column", default="", metavar="C", help="the Answer column with the label")
        parser.add_argument("--markers-column", default="", metavar="C", help="the Answer column with the markers")
        add_reading_arguments(parser, BATCH_RESULTS, columns=False)

    def handle(self, *, slug: str, file: Path, label: list[str], **options: Any) -> None:
        columns = {name: options[name] for name in ("text_column", "answer_column", "markers_column")}
        layout = HitLayout(parse_label_pairs(label), **columns)
        with progress_bar("Importing") as progress:
            report = import_mturk(find_campaign(slug), file, layout, reading_options(options), progress=progress)
        self.stdout.write(str(report))
