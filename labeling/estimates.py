"""Reads a campaign's policy and its stored estimates."""

from datetime import datetime
from functools import lru_cache

from labeling.models import Campaign
from labeling.models.estimates import EstimatesVersion
from labeling.policies import Policy, make_policy
from labeling.policies.estimates import Estimates, starting_estimates


def policy_of(campaign: Campaign) -> Policy:
    return make_policy(campaign.policy, campaign.policy_options, campaign.language.varieties)


def latest_version(campaign: Campaign) -> EstimatesVersion | None:
    return campaign.estimates.defer("parameters").order_by("number").last()


def estimates_of(campaign: Campaign, version: EstimatesVersion | None) -> Estimates:
    """With no version, those that the campaign started with."""
    return _parsed(version.pk, version.created_at) if version else starting_estimates(campaign.language.labels)


@lru_cache(maxsize=16)
def _parsed(pk: int, created_at: datetime) -> Estimates:
    """The time is part of the key because a restored database gives out ids again."""
    return Estimates(**EstimatesVersion.objects.get(pk=pk).parameters)
