"""Hands out items' places, and takes back those that nobody uses."""

from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet, Value
from django.db.models.functions import Least
from django.utils import timezone

from labeling.controls import due_control
from labeling.decisions import settle
from labeling.gate import next_step
from labeling.models import Annotator, Campaign, Item, Lease, Vote

# An escalation is stamped a moment before it commits, so the cursor stays this far behind the clock.
_COMMIT_LAG = timedelta(seconds=2)


@transaction.atomic
def next_lease(annotator: Annotator) -> Lease | None:
    """The lease that the annotator holds, or else a new one, or None when nothing is left for them."""
    campaign = annotator.campaign
    # The lock keeps two tabs of one annotator from taking two leases.
    annotator = Annotator.objects.select_for_update(no_key=True).get(pk=annotator.pk)
    annotator.campaign = campaign
    if campaign.state != Campaign.State.RUNNING or not may_work(annotator):
        return None
    held = annotator.leases.filter(state=Lease.State.HELD).select_related("item").order_by("pk").last()
    if held:
        return held
    item = _advance(campaign, annotator) or _rescan(campaign, annotator)
    if item is None:
        return None
    # Only in the place of a real item, so that nobody is paid for control items alone.
    control = due_control(campaign, annotator)
    if control is None:
        Item.objects.filter(pk=item.pk).update(open_places=item.open_places - 1)
    annotator.save(update_fields=["cursor", "round_two_cursor", "items_to_control"])
    return grant_lease(campaign, annotator, control or item)


def may_work(annotator: Annotator) -> bool:
    if annotator.excluded or annotator.state != Annotator.State.ACTIVE or next_step(annotator):
        return False
    return annotator.quota is None or answered(annotator) < annotator.quota


def answered(annotator: Annotator) -> int:
    """The answers that count towards a quota. Those to control items do, or the count would give them away."""
    return annotator.votes.filter(withdrawal=None).count()


def grant_lease(campaign: Campaign, annotator: Annotator, item: Item) -> Lease:
    expires_at = timezone.now() + timedelta(minutes=campaign.lease_minutes)
    return Lease.objects.create(item=item, annotator=annotator, expires_at=expires_at)


def _on_offer(campaign: Campaign, annotator: Annotator) -> QuerySet[Item]:
    seen = {"item": OuterRef("pk"), "annotator": annotator}
    return (
        Item.objects.imported(campaign)
        .filter(open_places__gt=0, wanted_native__in={"", annotator.native_variety})
        .filter(~Exists(Lease.objects.filter(**seen)), ~Exists(Vote.objects.filter(**seen, replaces=None)))
        .select_for_update(skip_locked=True, no_key=True)
    )


def _advance(campaign: Campaign, annotator: Annotator) -> Item | None:
    """The next item past the annotator's cursors, which spare them a walk over all that they have seen."""
    offer = _on_offer(campaign, annotator)
    since = annotator.round_two_cursor or campaign.created_at
    item = offer.filter(escalated_at__gte=since).order_by("escalated_at").first()
    annotator.round_two_cursor = timezone.now() - _COMMIT_LAG
    if item and item.escalated_at:
        annotator.round_two_cursor = min(annotator.round_two_cursor, item.escalated_at)
    elif item := offer.filter(position__gte=annotator.cursor).order_by("position").first():
        annotator.cursor = item.position
    return item


def _rescan(campaign: Campaign, annotator: Annotator) -> Item | None:
    """Look again from the start, for places that have opened behind the cursors."""
    expire_leases(campaign)
    annotator.cursor, annotator.round_two_cursor = 0, None
    return _advance(campaign, annotator)


def expire_leases(campaign: Campaign) -> int:
    """Return the places of overdue leases to the pool."""
    return free_leases(campaign, Lease.objects.filter(annotator__campaign=campaign, expires_at__lte=timezone.now()))


@transaction.atomic
def free_leases(campaign: Campaign, leases: QuerySet[Lease]) -> int:
    """End the held ones among `leases`, other than any that is being answered at this moment."""
    held = leases.filter(state=Lease.State.HELD).select_related("item")
    freed = list(held.select_for_update(of=["self", "item"], skip_locked=True, no_key=True))
    if freed:
        Lease.objects.filter(pk__in=[lease.pk for lease in freed]).update(
            state=Lease.State.EXPIRED, expires_at=Least("expires_at", Value(timezone.now()))
        )
        settle(campaign, list({lease.item for lease in freed}))
    return len(freed)
