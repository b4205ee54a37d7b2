"""What changed from one release to another."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from labeling.models import Release
from labeling.releases.store import iter_entries

KINDS = ("added", "removed", "relabelled", "moved")


class Change(NamedTuple):
    """The label and split on one side are None for a text that is only in the other release."""

    id: str
    text: str
    old_label: str | None
    new_label: str | None
    old_split: str | None
    new_split: str | None

    @property
    def kinds(self) -> list[str]:
        if self.old_split is None or self.new_split is None:
            return ["added" if self.old_split is None else "removed"]
        return ["relabelled"] * (self.old_label != self.new_label) + ["moved"] * (self.old_split != self.new_split)


@dataclass(frozen=True)
class Comparison:
    """A text that is both relabelled and moved to another split is one change, and counts under both."""

    unchanged: int
    changes: list[Change]
    labels: dict[str, tuple[int, int]]

    @property
    def counts(self) -> dict[str, int]:
        return {"unchanged": self.unchanged} | {kind: len(self.of_kind(kind)) for kind in KINDS}

    def of_kind(self, kind: str) -> list[Change]:
        """With no kind, all changes."""
        return [change for change in self.changes if not kind or kind in change.kinds]


class _Row(NamedTuple):
    id: str
    text: str
    label: str
    split: str


# Texts and ids both repeat, and some formats have no ids, so the closest matches are paired off first.
_MATCHES: list[Callable[[_Row], Hashable]] = [
    lambda row: row,
    lambda row: (row.id, row.text),
    lambda row: (row.text, row.label, row.split),
    lambda row: row.text,
]


def compare(old: Release, new: Release) -> Comparison:
    before, after = ([_Row(e.id, e.text, e.label, e.split) for e in iter_entries(each)] for each in (old, new))
    had, has = (Counter(row.label for row in rows) for rows in (before, after))
    pairs = [pair for key in _MATCHES for pair in _paired_off(before, after, key)]
    changes = [
        Change(now.id, now.text, was.label, now.label, was.split, now.split)
        for was, now in pairs
        if (was.label, was.split) != (now.label, now.split)
    ]
    unchanged = len(pairs) - len(changes)
    changes += (Change(row.id, row.text, row.label, None, row.split, None) for row in before)
    changes += (Change(row.id, row.text, None, row.label, None, row.split) for row in after)
    return Comparison(unchanged, changes, {label: (had[label], has[label]) for label in sorted(had | has)})


def _paired_off(before: list[_Row], after: list[_Row], key: Callable[[_Row], Hashable]) -> Iterator[tuple[_Row, _Row]]:
    """The pairs with equal keys. They are taken out of the lists."""
    waiting = defaultdict(list)
    for row in before:
        waiting[key(row)].append(row)
    unpaired = []
    for row in after:
        if matches := waiting.get(key(row)):
            yield matches.pop(), row
        else:
            unpaired.append(row)
    before[:], after[:] = (row for rows in waiting.values() for row in rows), unpaired
