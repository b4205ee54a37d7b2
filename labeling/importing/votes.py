import json
from dataclasses import dataclass
from pathlib import Path

from labeling.annotators import enrol
from labeling.chunks import chunks
from labeling.errors import Refusal
from labeling.models import Campaign, Item
from labeling.progress import Progress, unwatched
from labeling.reading import VOTES, FileError, read_rows
from labeling.spans import Span, parse_markers
from labeling.voting import Ballot, record_votes


@dataclass
class VoteReport:
    added: int = 0
    repeated: int = 0

    def __str__(self) -> str:
        skipped = f" Skipped {self.repeated:,} that repeat an annotator on an item." if self.repeated else ""
        return f"Added {self.added:,} votes.{skipped}"


def import_votes(campaign: Campaign, path: Path, *, progress: Progress = unwatched) -> VoteReport:
    """Add a file's votes in its order. The whole file is checked before any vote is stored."""
    checked: list[tuple[int, str, str, list[Span]]] = []
    for chunk in chunks(read_rows(path, VOTES)):
        named = Item.objects.imported(campaign).filter(key__in={row["item"] for row in chunk})
        items = {item.key: item for item in named}
        for row in chunk:
            try:
                if (item := items.get(row["item"])) is None:
                    raise Refusal(f"the campaign has no item “{row['item']}”. Import the items first.")
                label = campaign.language.label(row["label"])
                checked.append((item.pk, row["annotator"], label, _spans(item.text, row["markers"])))
            except Refusal as refusal:
                raise FileError(row.line, refusal) from None

    annotators = {name: enrol(campaign, name).pk for name in dict.fromkeys(vote[1] for vote in checked)}
    report = VoteReport()
    for ballots in chunks(Ballot(item, annotators[name], label, spans) for item, name, label, spans in checked):
        added = len(record_votes(campaign, ballots))
        report.added += added
        report.repeated += len(ballots) - added
        progress((report.added + report.repeated) / len(checked))
    return report


def _spans(text: str, cell: str) -> list[Span]:
    try:
        return parse_markers(text, json.loads(cell) if cell.startswith("[") else cell.split(";"))
    except ValueError:
        raise Refusal("the markers are neither a JSON list nor words between semicolons.") from None
