"""An admin's rulings on single items."""

from django.contrib.auth.models import User
from django.db import transaction

from labeling.decisions import lock_items, settle
from labeling.errors import Refusal
from labeling.models import Item, Ruling
from labeling.models.decisions import SendBack
from labeling.rule import ROUND_ONE, ROUND_TWO, State


@transaction.atomic
def adjudicate(item: Item, action: Ruling.Action, *, label: str = "", by: User | None, reason: str = "") -> Ruling:
    """Set the gold label, keep the item out of releases, or undo either and leave it to its votes."""
    campaign = item.campaign
    label = campaign.language.label(label) if action == Ruling.Action.LABEL else ""
    [item] = lock_items([item.pk])
    ruling = Ruling.objects.create(item=item, action=action, label=label, by=by, reason=reason)
    item.ruling = None if action == Ruling.Action.UNDO else ruling
    item.save(update_fields=["ruling"])
    settle(campaign, [item])
    return ruling


@transaction.atomic
def send_back(item: Item, *, by: User | None) -> SendBack:
    """Reopen a decided item for two more votes. It is then decided from all its votes, old and new."""
    campaign = item.campaign
    [item] = lock_items([item.pk])
    if item.ruling_id:
        raise Refusal(f"Item {item.key} was adjudicated. Undo that before you send it back.")
    if item.answer or item.state == State.OPEN:
        raise Refusal(f"Item {item.key} is already open for votes.")
    item.least_votes = item.votes.standing().count() + ROUND_TWO - ROUND_ONE
    item.save(update_fields=["least_votes"])
    settle(campaign, [item])
    return SendBack.objects.create(item=item, least_votes=item.least_votes, by=by)
