"""How far a campaign's annotators agree."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from operator import itemgetter

from labeling.models import Campaign, Vote
from labeling.rule import ROUND_ONE
from labeling.statistics.alpha import alpha_for, alpha_of, kappa, quick_alpha
from labeling.statistics.figures import Figure
from labeling.statistics.overlap import Overlap, covered, overlap

_MOST_STRETCHES = 12
_SHORTEST_STRETCH = 20

# An item's first three labels, after the id of the last of those votes.
_Unit = tuple[int, tuple[str, ...]]


@dataclass(frozen=True)
class Stretch:
    """The items whose first three votes ended with a vote from `first_vote` to `last_vote`, both ids."""

    first_vote: int
    last_vote: int
    until: datetime
    items: int
    alpha: Figure
    alpha_so_far: Figure


@dataclass(frozen=True)
class Agreement:
    """Over the first three votes of the `items` that have two or more; `spans` is over all votes."""

    items: int
    alpha: Figure
    by_label: dict[str, Figure]
    over_time: list[Stretch]
    kappa: Figure
    spans: Overlap


def agreement(campaign: Campaign) -> Agreement:
    units, markings = _read_votes(campaign)
    patterns = Counter(labels for _, labels in units)
    return Agreement(
        items=len(units),
        alpha=alpha_of(patterns),
        by_label={label: alpha_for(label, patterns) for label in campaign.language.labels},
        over_time=_over_time(units),
        kappa=kappa(patterns, ROUND_ONE),
        spans=overlap(markings),
    )


def headline_alpha(campaign: Campaign) -> Figure:
    """Alpha over every item's first three votes. Settled items alone would flatter even random clickers."""
    units, _ = _read_votes(campaign)
    return alpha_of(Counter(labels for _, labels in units))


def _read_votes(campaign: Campaign) -> tuple[list[_Unit], Iterable[list[int]]]:
    """In one pass: the units in order of time, and the markings of each item's votes for one label.

    Votes for different labels mark different things, so those are not compared.
    """
    rows = Vote.objects.of(campaign).standing().values_list("pk", "item", "label", "markers__start", "markers__end")
    units: dict[int, _Unit] = {}
    markings: dict[tuple[int, str], list[int]] = defaultdict(list)
    last_read = last_marked = None
    for pk, item, label, start, end in rows.iterator():
        if pk != last_read:
            last_read, (_, labels) = pk, units.get(item, (0, ()))
            if len(labels) < ROUND_ONE:
                units[item] = pk, (*labels, label)
        if start is None or end is None:
            continue
        if pk == last_marked:
            markings[item, label][-1] |= covered(start, end)
        else:
            markings[item, label].append(covered(start, end))
            last_marked = pk
    return sorted((unit for unit in units.values() if len(unit[1]) > 1), key=itemgetter(0)), markings.values()


def _over_time(units: list[_Unit]) -> list[Stretch]:
    """Stretches hold equal numbers of items, not of hours, so that each is as sure as the next."""
    if not units:
        return []
    count = max(1, min(_MOST_STRETCHES, len(units) // _SHORTEST_STRETCH))
    parts = [units[start:end] for start, end in pairwise(len(units) * n // count for n in range(count + 1))]
    times = dict(Vote.objects.filter(pk__in=[part[-1][0] for part in parts]).values_list("pk", "created_at"))
    stretches = []
    so_far: Counter[tuple[str, ...]] = Counter()
    for part in parts:
        patterns = Counter(labels for _, labels in part)
        so_far += patterns
        first, last = part[0][0], part[-1][0]
        figures = quick_alpha(patterns), quick_alpha(so_far)
        stretches.append(Stretch(first, last, times[last], len(part), *figures))
    return stretches
