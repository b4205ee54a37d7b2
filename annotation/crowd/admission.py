"""Signing in the people whom a channel brings."""

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest

from annotation.accounts.models import Role
from annotation.accounts.users import admit
from labeling.models import Annotator, Campaign

_ADMITTED = "admitted"


def let_in(request: HttpRequest, annotator: Annotator) -> None:
    """Sign the annotator in. Until it signs out, the browser is still known for those it was before."""
    user = annotator.user
    # A crowd's links are seen by the campaign's admins, so they must open nothing but that campaign's work.
    if user and user.grants.exclude(campaign=annotator.campaign_id, role=Role.ANNOTATOR).exists():
        raise PermissionDenied("This account has other roles now, so it needs a password or a sign-in link.")
    earlier = request.session.get(_ADMITTED, {})
    admit(request, annotator)
    request.session[_ADMITTED] = earlier | {f"{annotator.campaign_id} {annotator.channel}": annotator.pk}


def known_as(request: HttpRequest, campaign: Campaign, channel: str) -> Annotator | None:
    """The annotator whom this browser was last let in as, by that channel of that campaign."""
    pk = request.session.get(_ADMITTED, {}).get(f"{campaign.pk} {channel}")
    return campaign.annotators.filter(pk=pk, user__isnull=False).first() if pk else None
