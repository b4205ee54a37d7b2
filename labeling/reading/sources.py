"""What every format's reader hands on: numbered records of strings."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from labeling.reading.problems import Tally

Record = tuple[int, list[str]]
"""The line or row at which it starts, and its cells."""

_SAMPLE_RECORDS = 200
_SAMPLE_CHARACTERS = 2_000_000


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


def take_sample(records: Iterator[Record]) -> list[Record]:
    """The first records, from which a file's layout is read; fewer if they are huge."""
    sample, size = [], 0
    for record in records:
        sample.append(record)
        size += sum(map(len, record[1]))
        if len(sample) == _SAMPLE_RECORDS or size > _SAMPLE_CHARACTERS:
            break
    return sample


def is_filled(cells: list[str]) -> bool:
    return any(map(str.strip, cells))
