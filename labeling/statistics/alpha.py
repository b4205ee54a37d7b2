"""Krippendorff's nominal alpha and Fleiss' kappa. A unit is the labels that one item was given.

However many items there are, their units fall into a few patterns, so the work is done on those.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from labeling.statistics.figures import Figure

if TYPE_CHECKING:
    from numpy import ndarray

Patterns = Mapping[tuple[Any, ...], int]

_RESAMPLES = 1000
_ONE_LABEL = "every vote is for the same label"


def alpha(units: Iterable[Sequence[Hashable]]) -> Figure:
    return alpha_of(Counter(map(tuple, units)))


def alpha_of(patterns: Patterns, *, interval: bool = False) -> Figure:
    """Alpha, given how many items have each unit."""
    paired = {unit: items for unit, items in patterns.items() if len(unit) > 1}
    if not paired:
        return Figure(None, "no item has two votes yet")
    tallies, weights = _tally(paired)
    if tallies.shape[1] == 1:
        return Figure(None, _ONE_LABEL)

    import krippendorff

    value = krippendorff.alpha(value_counts=tallies.repeat(weights, axis=0), level_of_measurement="nominal")
    figure = Figure(float(value))
    # Every resample of items that are all alike is the sample itself, which would feign certainty.
    return _with_interval(figure, tallies, weights) if interval and len(weights) > 1 else figure


def alpha_for(label: Hashable, patterns: Patterns) -> Figure:
    """Alpha with its interval on the question “this label, or any other?”."""
    binary: Counter[tuple[Hashable, ...]] = Counter()
    for unit, items in patterns.items():
        if len(unit) > 1:
            binary[tuple(voted == label for voted in unit)] += items
    if binary and not any(map(any, binary)):
        return Figure(None, "nobody has chosen this label")
    return alpha_of(binary, interval=True)


def kappa(patterns: Patterns, raters: int) -> Figure:
    """Fleiss' kappa, which is defined only over items with the same number of votes."""
    full = {unit: items for unit, items in patterns.items() if len(unit) == raters}
    if not full:
        return Figure(None, f"no item has {raters} votes yet")
    tallies, weights = _tally(full)
    if tallies.shape[1] == 1:
        return Figure(None, _ONE_LABEL)
    votes = weights.sum() * raters
    observed = weights @ (tallies * (tallies - 1)).sum(axis=1) / (votes * (raters - 1))
    expected = ((weights @ tallies / votes) ** 2).sum()
    return Figure(float((observed - expected) / (1 - expected)))


def _tally(patterns: Patterns) -> tuple["ndarray", "ndarray"]:
    """The distinct tallies, as rows with a column for each label in use, and how many items have each."""
    import numpy as np

    labels = sorted({label for unit in patterns for label in unit}, key=str)
    tallies: Counter[tuple[int, ...]] = Counter()
    for unit, items in patterns.items():
        tallies[tuple(map(unit.count, labels))] += items
    rows, weights = zip(*sorted(tallies.items()), strict=True)
    return np.array(rows), np.array(weights)


def _with_interval(figure: Figure, tallies: "ndarray", weights: "ndarray") -> Figure:
    """A percentile bootstrap over items: drawing items with replacement is one multinomial draw over tallies."""
    import numpy as np

    draws = np.random.default_rng(0).multinomial(weights.sum(), weights / weights.sum(), _RESAMPLES)
    sizes = tallies.sum(axis=1)
    observed = draws @ ((sizes**2 - (tallies**2).sum(axis=1)) / (sizes - 1))
    totals = draws @ tallies
    votes = totals.sum(axis=1)
    expected = (votes**2 - (totals**2).sum(axis=1)) / (votes - 1)
    defined = expected > 0
    low, high = np.quantile(1 - observed[defined] / expected[defined], [0.025, 0.975])
    return replace(figure, low=float(low), high=float(high))
