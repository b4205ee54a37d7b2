from collections import Counter

from annotation.crowd.channels import Channel
from annotation.crowd.prolific.models import Study
from annotation.crowd.studies.platforms import PROLIFIC
from labeling.models import Campaign


def _summary(campaign: Campaign) -> str:
    states = Counter(Study.objects.filter(link__campaign=campaign).order_by("state").values_list("state", flat=True))
    return f"Studies: {', '.join(f'{count} {state}' for state, count in states.items())}." if states else ""


CHANNEL = Channel(
    name=PROLIFIC.name,
    title=PROLIFIC.title,
    description="Draft and publish a paid study from here. Places are added as round two needs them, within your "
    "budget, and finished sessions are approved.",
    page="prolific",
    summary=_summary,
)
