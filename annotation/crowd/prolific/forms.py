from contextlib import suppress
from decimal import Decimal
from typing import Any

from django import forms
from django.utils.translation import get_language_info, override
from django_countries import countries

from annotation.crowd.prolific.models import MINIMUM_RATE
from annotation.crowd.studies.forms import size_field
from labeling.models import Campaign

_DESCRIPTION = (
    "You will read short texts, say which variety of the language each is written in, "
    "and mark the words that told you. It works on a phone as well as on a computer."
)


class CentsField(forms.DecimalField):
    """Takes an amount such as 1.50, and gives 150."""

    def __init__(self, **options: Any) -> None:
        super().__init__(min_value=Decimal("0.01"), max_value=1_000_000, decimal_places=2, **options)

    def clean(self, value: Any) -> int:
        return int(super().clean(value) * 100)


class LinesField(forms.CharField):
    widget = forms.Textarea({"rows": 2})

    def clean(self, value: Any) -> list[str]:
        return [line.strip() for line in super().clean(value).splitlines() if line.strip()]


class BudgetForm(forms.Form):
    budget_cents = CentsField(label="Budget", help_text="With fees and tax. No place is bought beyond it.")


class StudyForm(BudgetForm):
    name = forms.CharField(max_length=100, label="Title", help_text="Participants see it on Prolific.")
    description = forms.CharField(max_length=5000, initial=_DESCRIPTION, widget=forms.Textarea({"rows": 4}))
    countries = LinesField(required=False, label="Living in", help_text="One country to a line. Empty for anywhere.")
    languages = LinesField(required=False, label="First language", help_text="One to a line. Empty for any.")
    size = size_field()
    minutes = forms.IntegerField(
        min_value=1, max_value=600, initial=10, label="Minutes for a session", help_text="With consent and screening."
    )
    currency = forms.ChoiceField(
        choices=[(code, code) for code in MINIMUM_RATE], help_text="That of your Prolific workspace."
    )
    reward_cents = CentsField(label="Reward for a session")
    places = forms.IntegerField(
        min_value=1,
        max_value=100_000,
        required=False,
        label="Places at the start",
        help_text="Empty for as many as the open items need. More are added as they are needed.",
    )
    project = forms.SlugField(max_length=100, required=False, label="Project id", help_text="Empty for your first.")

    field_order = ["name", "description", "countries", "languages", "size", "minutes", "currency", "reward_cents"]


def suggestions(campaign: Campaign) -> dict[str, str]:
    initial = {"name": campaign.title[:100], "currency": campaign.currency}
    with override("en"):
        codes = (code for codes in campaign.countries.values() for code in codes)
        initial["countries"] = "\n".join("United States" if code == "US" else countries.name(code) for code in codes)
    language = campaign.language_tag.partition("-")[0]
    with suppress(KeyError):
        # Django knows Chinese only by its scripts.
        initial["languages"] = "Chinese" if language == "zh" else get_language_info(language)["name"]
    return initial
