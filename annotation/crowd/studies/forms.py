from typing import Any

from django import forms
from django.core.validators import URLValidator

from annotation.crowd.studies.models import Ending
from annotation.crowd.studies.platforms import Platform, is_url

_CODES = {
    Ending.COMPLETED: ("When the session is completed", "A completion code, or the URL to send them to."),
    Ending.NO_WORK: ("When no work is left", "If empty, they get the one above."),
    Ending.SCREENED_OUT: ("When screened out", "If empty, they are asked to withdraw from the study."),
    Ending.NO_CONSENT: ("When consent is declined", "If empty, they are asked to withdraw from the study."),
}


def size_field() -> forms.IntegerField:
    return forms.IntegerField(min_value=1, max_value=10_000, initial=50, label="Items in a session")


class StudyLinkForm(forms.Form):
    name = forms.CharField(max_length=100, help_text="Participants do not see it.")
    size = size_field()

    def __init__(self, platform: Platform, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.platform = platform
        for ending, (label, hint) in _CODES.items():
            self.fields[ending.value] = forms.CharField(
                max_length=1000,
                required=ending == Ending.COMPLETED,
                label=label,
                help_text=hint,
                validators=[self._check_code],
            )
        if platform.returned_id:
            self.fields[Ending.COMPLETED].help_text = f"The client-side completion URL from {platform.title}."

    def _check_code(self, code: str) -> None:
        if is_url(code) or "/" in code or self.platform.returned_id:
            URLValidator(["https", "http"], message="Enter the whole URL, from https:// on.")(code)

    def link_fields(self) -> dict[str, Any]:
        data = self.cleaned_data
        codes = {ending.value: data[ending] for ending in _CODES if data[ending]}
        return {"channel": self.platform.name, "name": data["name"], "size": data["size"], "codes": codes}
