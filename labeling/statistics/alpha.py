from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    """A statistic, or the reason why it is undefined."""

    value: float | None
    undefined: str = ""


def alpha(units: Iterable[Sequence[Hashable]]) -> Figure:
    """Krippendorff's nominal alpha. A unit is the labels that one item was given."""
    tallies = [Counter(unit) for unit in units if len(unit) > 1]
    labels = list({label: None for tally in tallies for label in tally})
    if not tallies:
        return Figure(None, "no item has two votes yet")
    if len(labels) == 1:
        return Figure(None, "every vote is for the same label")

    import krippendorff

    counts = [[tally[label] for label in labels] for tally in tallies]
    return Figure(float(krippendorff.alpha(value_counts=counts, level_of_measurement="nominal")))
