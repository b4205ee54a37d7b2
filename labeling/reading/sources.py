"""What every format's reader hands on: numbered records of strings."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from labeling.reading.problems import Tally

Record = tuple[int, list[str]]
"""The line or row at which it starts, and its cells."""

SAMPLE_RECORDS = 200


@dataclass
class Source:
    description: str
    records: Iterator[Record]
    fraction_read: Callable[[], float]
    # The names of the columns, in formats that keep them apart from the rows. JSON's grow as it is read.
    names: list[str] | None = None
    # Whether cells are marked off by the format itself, so that no slip in a text can shift them.
    rigid: bool = True
    # Whether this is plain text, whose first line is a sentence however short.
    prose: bool = False
    notes: list[str] = field(default_factory=list)
    oddities: defaultdict[str, Tally] = field(default_factory=lambda: defaultdict(Tally))


def is_filled(cells: list[str]) -> bool:
    return any(map(str.strip, cells))
