"""The platforms that send participants by a study link. They differ in little more than their parameters' names."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import parse_qsl, urlencode, urlsplit

from django.conf import settings

# Ids are shown to admins and saved in spreadsheets, so they hold no sign that could start a formula.
_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,99}")


@dataclass(frozen=True)
class Arrival:
    """Who a study link's parameters say has come. What the platform does not send is empty."""

    participant: str
    session: str = ""
    study: str = ""


@dataclass(frozen=True)
class Platform:
    name: str
    """Stored as the channel of its annotators, so it never changes."""
    title: str
    parameters: Mapping[str, str]
    """The name in the link of each field of `Arrival` that it sends."""
    optional: tuple[str, ...] = ()
    query: str = ""
    """Ends the study link, with placeholders that the platform fills in."""
    returned_id: str = ""
    """The parameter of a completion URL that takes the participant's id."""

    def arrival(self, query: Mapping[str, str]) -> Arrival | None:
        """None if an id is missing, or is not an id."""
        ids = {field: query.get(name, "").strip() for field, name in self.parameters.items()}
        sound = all(_ID.fullmatch(value) or (not value and field in self.optional) for field, value in ids.items())
        return Arrival(**ids) if sound else None

    def completion_url(self, code: str, participant: str) -> str:
        """Where a code, or a URL in its place, takes the participant. Empty if they have to type it in."""
        if not is_url(code):
            return ""
        if not self.returned_id:
            return code
        url = urlsplit(code)
        query = dict(parse_qsl(url.query)) | {self.returned_id: participant}
        return url._replace(query=urlencode(query)).geturl()


class _Prolific(Platform):
    def completion_url(self, code: str, participant: str) -> str:
        return code if is_url(code) else f"{settings.PROLIFIC_APP_URL}/submissions/complete?{urlencode({'cc': code})}"


def is_url(code: str) -> bool:
    return code.lower().startswith(("https://", "http://"))


PROLIFIC = _Prolific(
    "prolific",
    "Prolific",
    {"participant": "PROLIFIC_PID", "study": "STUDY_ID", "session": "SESSION_ID"},
    query="?PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}",
)
CONNECT = Platform(
    "connect",
    "CloudResearch Connect",
    {"participant": "participantId", "study": "projectId", "session": "assignmentId"},
    optional=("study", "session"),
)
SONA = Platform(
    "sona", "SONA", {"participant": "survey_code"}, query="?survey_code=%SURVEY_CODE%", returned_id="survey_code"
)
PLATFORMS = {platform.name: platform for platform in (PROLIFIC, CONNECT, SONA)}
