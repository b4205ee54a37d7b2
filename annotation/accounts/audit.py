"""The audit trail. It is kept here, and not by each view, so that no new act can be left out of it."""

from collections.abc import Callable, Mapping
from typing import Any

from django.http import HttpRequest, HttpResponse

from annotation.accounts.models import Act, Role
from labeling.models import Campaign

_STAFF_PACKAGES = ("annotation.console.", "annotation.api.", "annotation.crowd.")
_ANNOTATORS_API = "annotation.api.annotating"
# Choices, and never free text: that may hold a credential, or a name that must be erasable.
_RECORDED_FIELDS = ("action", "excluded", "label", "model", "policy", "role", "state", "track")


def record(channel: str, name: str, details: Mapping[str, Any], user_id: int | None = None) -> None:
    campaign = Campaign.objects.filter(slug=details.get("slug") or details.get("campaign") or "").first()
    Act.objects.create(user_id=user_id, campaign=campaign, channel=channel, name=name, details=dict(details))


def audit_middleware(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """Records each write by an admin or a researcher that was not refused."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        if request.method in ("GET", "HEAD", "OPTIONS") or response.status_code >= 400 or not request.resolver_match:
            return response
        match, module = request.resolver_match, request.resolver_match.func.__module__
        if module.startswith(_STAFF_PACKAGES) and module != _ANNOTATORS_API and _is_staff(request):
            api = getattr(response, "renderer_context", None)
            sent = api["request"].data if api else request.POST
            choices = {
                field: str(sent[field])[:50]
                for field in _RECORDED_FIELDS
                if isinstance(sent, Mapping) and field in sent
            }
            name = f"{request.method} {match.url_name}" if api else str(match.url_name)
            record("api" if api else "console", name, {**match.kwargs, **choices}, request.user.pk)
        return response

    return middleware


def _is_staff(request: HttpRequest) -> bool:
    return request.user.is_authenticated and request.user.grants.filter(role__gte=Role.RESEARCHER).exists()
