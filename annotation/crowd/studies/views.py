"""What a participant sees on the way in and on the way out."""

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from annotation.accounts.access import UserRequest
from annotation.accounts.throttling import limit_failures
from annotation.crowd.admission import known_as, let_in
from annotation.crowd.studies import sessions
from annotation.crowd.studies.models import Session, StudyLink
from annotation.crowd.studies.platforms import Arrival


@require_GET
@limit_failures("study link")
def study_link(request: HttpRequest, key: str) -> HttpResponse:
    link = get_object_or_404(StudyLink, key=key, managed=False)
    if (arrival := link.platform.arrival(request.GET.dict())) is None:
        return turn_away(request, link, "no-ids", 400)
    return enter(request, link, arrival)


def enter(request: HttpRequest, link: StudyLink, arrival: Arrival, *, checked: bool = False) -> HttpResponse:
    try:
        session = sessions.start(link, arrival, known=known_as(request, link.campaign, link.channel), checked=checked)
    except sessions.LinkClosed:
        return turn_away(request, link, "closed", 200)
    except sessions.Unproven:
        return turn_away(request, link, "unproven", 403)
    let_in(request, session.annotator)
    return redirect(sessions.exit_path(session)) if session.ending else redirect("label", link.campaign.slug)


def turn_away(request: HttpRequest, link: StudyLink, why: str, status: int) -> HttpResponse:
    context = {"platform": link.platform.title, "why": why}
    return render(request, "crowd/studies/turned_away.html", context, status=status)


@never_cache
@login_required
def end_session(request: UserRequest, session_id: int) -> HttpResponse:
    session = get_object_or_404(Session, pk=session_id, annotator__user=request.user)
    sessions.finish(session)
    link = session.link
    if not session.ending:
        return redirect("label", link.campaign.slug)
    code = link.code(session.ending)
    if url := code and link.platform.completion_url(code, session.annotator.name):
        return redirect(url)
    return render(request, "crowd/studies/ended.html", {"platform": link.platform.title, "code": code})
