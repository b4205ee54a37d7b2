"""An admin's rulings on single items."""

from django.contrib.auth.models import User
from django.db import transaction

from labeling.decisions import lock_items, settle
from labeling.models import Item, Ruling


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
