"""Brings items in line with their votes, leases and rulings. Every change to an item's state goes through here."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from django.utils import timezone

from labeling import rule
from labeling.chunks import chunks
from labeling.models import Campaign, Decision, Item, Lease, Ruling, Vote
from labeling.rule import Outcome, Reason, State

_DERIVED = [
    "state",
    "reason",
    "label",
    "round",
    "wanted_votes",
    "counted_votes",
    "last_counted_vote",
    "open_places",
    "wanted_native",
    "escalated_at",
]


def lock_items(ids: Iterable[int]) -> list[Item]:
    """Lock items until the transaction ends; in order of id, so that two callers cannot deadlock."""
    return list(Item.objects.select_for_update(no_key=True).filter(pk__in=list(ids)).order_by("pk"))


def lock_and_settle(campaign: Campaign, ids: Iterable[int]) -> None:
    for chunk in chunks(sorted(set(ids))):
        settle(campaign, lock_items(chunk))


def settle(campaign: Campaign, items: Sequence[Item]) -> None:
    """Decide each item afresh, and recount its places.

    The caller holds the items' locks. Without them, two last votes that arrive together would each
    count only itself, and the item would never be decided.
    """
    items = [item for item in items if not item.answer]
    ids = [item.pk for item in items]
    votes: dict[int, list[tuple[int, str]]] = defaultdict(list)
    for item_id, pk, label in Vote.objects.filter(item__in=ids).standing().values_list("item", "pk", "label"):
        votes[item_id].append((pk, label))
    held = Counter(Lease.objects.filter(item__in=ids, state=Lease.State.HELD).values_list("item", flat=True))

    decisions = []
    for item in items:
        outcome = _outcome(item, [label for _, label in votes[item.pk]])
        counted = [pk for pk, _ in votes[item.pk][: outcome.wanted]]
        if _is_news(item, outcome, counted):
            decisions.append(
                Decision(
                    item=item,
                    state=outcome.state,
                    reason=outcome.reason,
                    label=outcome.label,
                    round=outcome.round,
                    votes=counted,
                    ruling_id=item.ruling_id,
                )
            )
        _apply(item, outcome, counted, held[item.pk])

    Decision.objects.bulk_create(decisions)
    # An upsert of rows that all exist: many times faster than `bulk_update` and its CASE expressions.
    Item.objects.bulk_create(items, update_conflicts=True, unique_fields=["pk"], update_fields=_DERIVED)


def _outcome(item: Item, labels: Sequence[str]) -> Outcome:
    outcome = rule.decide(labels, item.source)
    if item.ruling is None:
        return outcome
    if item.ruling.action == Ruling.Action.DISCARD:
        return replace(outcome, state=State.UNRESOLVED, reason=Reason.DISCARDED, label="")
    return replace(outcome, state=State.GOLD, reason=Reason.ADJUDICATED, label=item.ruling.label)


def _is_news(item: Item, outcome: Outcome, counted: Sequence[int]) -> bool:
    if (item.state, item.reason, item.label) != (outcome.state, outcome.reason, outcome.label):
        return True
    other_votes = (item.counted_votes, item.last_counted_vote) != (len(counted), max(counted, default=0))
    return other_votes and outcome.state != State.OPEN


def _apply(item: Item, outcome: Outcome, counted: Sequence[int], held: int) -> None:
    missing = outcome.wanted - len(counted) if outcome.state == State.OPEN else 0
    places = max(0, missing - held - item.reserved_places)
    if outcome.round == 1:
        item.escalated_at = None
    elif places > item.open_places or item.escalated_at is None:
        item.escalated_at = timezone.now()
    item.state, item.reason, item.label = outcome.state, outcome.reason, outcome.label
    item.round, item.wanted_votes, item.open_places = outcome.round, outcome.wanted, places
    item.counted_votes, item.last_counted_vote = len(counted), max(counted, default=0)
