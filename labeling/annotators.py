"""Enrolling annotators, and excluding their votes."""

from django.contrib.auth.models import User
from django.db import transaction

from labeling.decisions import lock_and_settle
from labeling.leases import free_leases
from labeling.models import Annotator, Campaign, Exclusion


def enrol(campaign: Campaign, name: str, channel: str = "") -> Annotator:
    """The annotator who goes by `name` on a channel. Accounts and files of votes share the empty channel."""
    return campaign.annotators.get_or_create(channel=channel, name=name)[0]


def enrol_user(campaign: Campaign, user: User) -> Annotator:
    """The annotator that a signed-in user works as."""
    if annotator := campaign.annotators.filter(user=user).first():
        return annotator
    return campaign.annotators.update_or_create(channel="", name=user.username, defaults={"user": user})[0]


@transaction.atomic
def set_excluded(annotator: Annotator, excluded: bool, *, by: User | None = None, reason: str = "") -> None:
    """Take the annotator's votes out of the count, or put them back, and decide their items again."""
    annotator.excluded = excluded
    if Annotator.objects.filter(pk=annotator.pk).exclude(excluded=excluded).update(excluded=excluded):
        Exclusion.objects.create(annotator=annotator, excluded=excluded, by=by, reason=reason)
        lock_and_settle(annotator.campaign, annotator.votes.values_list("item", flat=True))
        free_leases(annotator.campaign, annotator.leases.all())
