from dataclasses import dataclass, field
from typing import Any

SPLITS = ("train", "dev", "test")


@dataclass(frozen=True)
class Entry:
    """One text of a release, as a line of its entries file.

    `language` is the common label of the text's language. It and `label` are empty for a published test
    text whose label is held back.
    """

    id: str
    text: str
    label: str
    language: str
    split: str
    source: str = ""
    reason: str = ""
    markers: list[dict[str, Any]] = field(default_factory=list)
    votes: list[dict[str, Any]] = field(default_factory=list)
    soft_label: dict[str, float] = field(default_factory=dict)
