from annotation.crowd.channels import Channel
from annotation.crowd.mturk import NAME
from annotation.crowd.mturk.models import Hit
from annotation.crowd.mturk.overview import set_aside
from labeling.models import Campaign


def _summary(campaign: Campaign) -> str:
    hits = Hit.objects.filter(posting__campaign=campaign).count()
    return f"HITs: {hits:,}. Answers to review: {set_aside(campaign).count():,}." if hits else ""


CHANNEL = Channel(
    name=NAME,
    title="Mechanical Turk",
    description="Amazon closed the service on 2026-09-30: use Prolific for new work. Old batch results load here.",
    page="mturk",
    summary=_summary,
)
