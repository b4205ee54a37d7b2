from django import template

from labeling.labels import Language
from labeling.models import Campaign

register = template.Library()

_VARIETY_COLOURS = 6


@register.filter
def colour(owner: Campaign | Language, label: str) -> str:
    """The class that gives a label its colour, the same on every page."""
    if label not in owner.varieties:
        return "label-common"
    return f"label-{owner.varieties.index(label) % _VARIETY_COLOURS + 1}"
