from dataclasses import dataclass, field
from pathlib import Path

from labeling.chunks import chunks
from labeling.errors import Refusal
from labeling.importing.batches import add_items, new_batch
from labeling.models import Campaign, Item
from labeling.models.items import KEY_LENGTH, text_digest
from labeling.progress import Progress, unwatched
from labeling.reading import ITEMS, FileError, Row, read_rows


@dataclass
class ItemReport:
    added: int = 0
    common_source: int = 0
    repeated_lines: list[int] = field(default_factory=list)

    def __str__(self) -> str:
        lines = [f"Added {self.added:,} items."]
        if self.repeated_lines:
            shown = ", ".join(map(str, self.repeated_lines[:10]))
            lines.append(f"Skipped {len(self.repeated_lines):,} repeated rows (first at lines {shown}).")
        if self.common_source:
            lines.append(f"{self.common_source:,} rows have the common label as source, and got no source.")
        return "\n".join(lines)


def import_items(
    campaign: Campaign, path: Path, *, controls: bool = False, progress: Progress = unwatched
) -> ItemReport:
    """Add a file's items, all or none. With `controls`, its labels are the known answers of control items."""
    report = ItemReport()
    rows = list(read_rows(path, ITEMS))
    with new_batch(campaign, path.name) as batch:
        for chunk in chunks(rows):
            items = [_item(campaign, row, controls) for row in chunk]
            stored = Item.objects.filter(campaign=campaign, key__in=[item.key for item in items])
            texts = dict(stored.values_list("key", "text"))
            fresh = []
            for row, item in zip(chunk, items, strict=True):
                if item.key not in texts:
                    texts[item.key] = item.text
                    fresh.append(item)
                    report.common_source += bool(row["label"].strip() and not item.source and not controls)
                elif texts[item.key] == item.text:
                    report.repeated_lines.append(row.line)
                else:
                    raise FileError(row.line, f"the id “{item.key}” already belongs to another text.")
            add_items(batch, fresh)
            report.added += len(fresh)
            progress((report.added + len(report.repeated_lines)) / len(rows))
    return report


def _item(campaign: Campaign, row: Row, control: bool) -> Item:
    item = Item(key=row["id"] or text_digest(row["text"]), text=row["text"])
    try:
        if len(item.key) > KEY_LENGTH:
            raise Refusal(f"an id can have {KEY_LENGTH} characters at most.")
        label = campaign.language.label(row["label"]) if control or row["label"].strip() else ""
    except Refusal as refusal:
        raise FileError(row.line, refusal) from None
    if control:
        item.answer, item.open_places = label, 0
    elif label != campaign.common:
        item.source = label
    return item
