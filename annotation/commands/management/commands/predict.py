from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.commands.base import ProductCommand, progress_bar
from annotation.commands.reading import add_reading_arguments, reading_options
from labeling.chunks import chunks
from labeling.errors import Refusal
from labeling.reading import TEXTS, read_rows
from labeling.releases.store import find_release
from ml.models import Run
from ml.runs import find_run, predict, served_run


class Command(ProductCommand):
    help = "Print one label a line for a file's texts, in order."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("run", help="a run's number; or, with --track, a release, whose served run answers")
        parser.add_argument("file", type=Path)
        parser.add_argument("--track", type=int, choices=Run.Track.values)
        add_reading_arguments(parser, TEXTS)

    def handle(self, *, run: str, file: Path, track: int | None, **options: Any) -> None:
        chosen = _chosen(run, track)
        with progress_bar("Predicting") as progress:
            rows = read_rows(file, TEXTS, reading_options(options), progress=progress)
            for labels in chunks(predict(chosen, (row["text"] for row in rows))):
                self.stdout.write("\n".join(labels))


def _chosen(name: str, track: int | None) -> Run:
    if track is None:
        if not name.isdecimal():
            raise Refusal(f"“{name}” is not a run's number. For a release's served run, add --track.")
        return find_run(int(name))
    if run := served_run(find_release(name), track):
        return run
    raise Refusal(f"Release “{name}” has no served run on track {track}. Train one first.")
