"""Making and finding campaigns."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from django.core.exceptions import ValidationError

from labeling.errors import Refusal
from labeling.labels import fold
from labeling.models import Campaign
from labeling.models.campaigns import LABEL_LENGTH
from labeling.policies import check_policy
from labeling.presets import PRESETS

# Labels become file names and comma-separated cells, so they hold neither separators nor dots.
_LABEL = re.compile(rf"\w[\w-]{{0,{LABEL_LENGTH - 1}}}")


def create_campaign(slug: str, varieties: Sequence[str], common: str, **fields: Any) -> Campaign:
    """Make a campaign. Labels that are a preset's bring its names, countries and language tag."""
    _check_labels(varieties, common)
    defaults: dict[str, Any] = {"title": slug}
    for preset in PRESETS.values():
        if set(varieties) == set(preset.names):
            defaults |= {
                "names": preset.names,
                "countries": preset.countries,
                "language_tag": preset.language_tag,
            }
    campaign = Campaign(slug=slug, varieties=list(varieties), common=common, **defaults | fields)
    _prepare_for_policy(campaign, campaign.policy, campaign.policy_options)
    try:
        campaign.full_clean()
    except ValidationError as error:
        raise Refusal(" ".join(error.messages)) from None
    campaign.save()
    return campaign


def _check_labels(varieties: Sequence[str], common: str) -> None:
    labels = [*varieties, common]
    if len(varieties) < 2:
        raise Refusal("A campaign needs two or more varieties.")
    for label in labels:
        if not _LABEL.fullmatch(label):
            raise Refusal(f"“{label}” cannot be a label: use up to {LABEL_LENGTH} letters, digits and hyphens.")
    if len(set(map(fold, labels))) < len(labels):
        raise Refusal("The varieties and the common label must all differ.")


def find_campaign(slug: str) -> Campaign:
    try:
        return Campaign.objects.get(slug=slug)
    except Campaign.DoesNotExist:
        known = ", ".join(Campaign.objects.values_list("slug", flat=True)) or "none yet"
        raise Refusal(f"There is no campaign “{slug}”. Campaigns: {known}.") from None


def set_state(campaign: Campaign, state: Campaign.State) -> None:
    """Pause, resume or close. Only a running campaign hands out leases; answers to held ones are kept."""
    campaign.state = state
    campaign.save(update_fields=["state"])


def set_policy(campaign: Campaign, policy: str, options: Mapping[str, Any]) -> None:
    """Change how votes become gold labels. Items that wait for no vote follow at `refits.refit`."""
    _prepare_for_policy(campaign, policy, options)
    campaign.policy, campaign.policy_options = policy, dict(options)
    campaign.save(update_fields=["policy", "policy_options", "asks_background"])


def _prepare_for_policy(campaign: Campaign, policy: str, options: Mapping[str, Any]) -> None:
    """Balanced panels need everyone's native variety, so they turn that question on."""
    check_policy(policy, options)
    if options.get("balanced_panels"):
        campaign.asks_background = Campaign.Asked.EVERYONE


def update_campaign(campaign: Campaign, **fields: Any) -> None:
    """Change these settings alone, so that an import or a pause at the same moment is not written over."""
    if fields.get("screening") and not campaign.examples.filter(screening=True).exists():
        raise Refusal("The screening test needs a question before it can be switched on.")
    for name, value in fields.items():
        setattr(campaign, name, value)
    try:
        campaign.full_clean(exclude={field.name for field in Campaign._meta.fields} - fields.keys())
    except ValidationError as error:
        raise Refusal(" ".join(error.messages)) from None
    campaign.save(update_fields=fields)
