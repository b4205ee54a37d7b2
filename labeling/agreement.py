"""How far a campaign's annotators agree."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise

from labeling.models import Campaign, Marker, Vote
from labeling.rule import ROUND_ONE
from labeling.statistics.alpha import alpha_for, alpha_of, kappa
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
    units = _units(campaign)
    patterns = Counter(labels for _, labels in units)
    return Agreement(
        items=len(units),
        alpha=alpha_of(patterns, interval=True),
        by_label={label: alpha_for(label, patterns) for label in campaign.language.labels},
        over_time=_over_time(units),
        kappa=kappa(patterns, ROUND_ONE),
        spans=_span_overlap(campaign),
    )


def headline_alpha(campaign: Campaign) -> Figure:
    """Alpha over every item's first three votes. Settled items alone would flatter even random clickers."""
    return alpha_of(Counter(labels for _, labels in _units(campaign)))


def _units(campaign: Campaign) -> list[_Unit]:
    units: dict[int, _Unit] = {}
    for pk, item, label in Vote.objects.of(campaign).standing().values_list("pk", "item", "label"):
        _, labels = units.get(item, (0, ()))
        if len(labels) < ROUND_ONE:
            units[item] = pk, (*labels, label)
    return sorted(unit for unit in units.values() if len(unit[1]) > 1)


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
        figures = alpha_of(patterns, interval=True), alpha_of(so_far, interval=True)
        stretches.append(Stretch(first, last, times[last], len(part), *figures))
    return stretches


def _span_overlap(campaign: Campaign) -> Overlap:
    """Votes for different labels mark different things, so only those for the same label are compared."""
    markers = Marker.objects.filter(
        vote__item__campaign=campaign,
        vote__item__answer="",
        vote__withdrawal=None,
        vote__annotator__excluded=False,
        start__isnull=False,
    )
    groups: dict[tuple[int, str], dict[int, int]] = defaultdict(dict)
    for item, label, vote, start, end in markers.values_list("vote__item", "vote__label", "vote", "start", "end"):
        markings = groups[item, label]
        markings[vote] = markings.get(vote, 0) | covered(start or 0, end or 0)
    return overlap(markings.values() for markings in groups.values())
