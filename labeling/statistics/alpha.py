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


def alpha_of(patterns: Patterns) -> Figure:
    """Alpha with its interval, given how many items have each unit. The value is the `krippendorff` package's."""
    figure = quick_alpha(patterns)
    if figure.undefined:
        return figure

    import krippendorff

    tallies, weights = _tally(_paired(patterns))
    value = krippendorff.alpha(value_counts=tallies.repeat(weights, axis=0), level_of_measurement="nominal")
    return replace(figure, value=float(value))


def quick_alpha(patterns: Patterns) -> Figure:
    """The same figure, in a time that does not grow with the items.

    The interval is a percentile bootstrap: drawing items with replacement is one multinomial draw over tallies.
    """
    if not (paired := _paired(patterns)):
        return Figure(None, "no item has two votes yet")
    tallies, weights = _tally(paired)
    if tallies.shape[1] == 1:
        return Figure(None, _ONE_LABEL)
    figure = Figure(float(_alphas(tallies, weights[None])[0]))
    if len(weights) == 1:
        # Every resample of items that are all alike is the sample itself, which would feign certainty.
        return figure

    import numpy as np

    draws = np.random.default_rng(0).multinomial(weights.sum(), weights / weights.sum(), _RESAMPLES)
    low, high = np.quantile(_alphas(tallies, draws), [0.025, 0.975])
    return replace(figure, low=float(low), high=float(high))


def alpha_for(label: Hashable, patterns: Patterns) -> Figure:
    """Alpha with its interval on the question “this label, or any other?”."""
    binary: Counter[tuple[Hashable, ...]] = Counter()
    for unit, items in _paired(patterns).items():
        binary[tuple(voted == label for voted in unit)] += items
    if binary and not any(map(any, binary)):
        return Figure(None, "nobody has chosen this label")
    return quick_alpha(binary)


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


def _paired(patterns: Patterns) -> Patterns:
    return {unit: items for unit, items in patterns.items() if len(unit) > 1}


def _alphas(tallies: "ndarray", samples: "ndarray") -> "ndarray":
    """Alpha of each sample in which it is defined. A sample is a row of how many items have each tally."""
    sizes = tallies.sum(axis=1)
    observed = samples @ ((sizes**2 - (tallies**2).sum(axis=1)) / (sizes - 1))
    totals = samples @ tallies
    votes = totals.sum(axis=1)
    expected = (votes**2 - (totals**2).sum(axis=1)) / (votes - 1)
    return 1 - observed[expected > 0] / expected[expected > 0]
