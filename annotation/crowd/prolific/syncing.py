"""Brings a study on Prolific in line with what is wanted of it here.

Each round reads before it writes, and each write names an absolute target. So a round can die at any point, or run
twice, and the next one carries on without publishing, buying or paying again.
"""

from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from annotation.crowd.prolific import drafts, recruiting, submissions
from annotation.crowd.prolific.api import Declined, Json, Prolific, Unavailable
from annotation.crowd.prolific.models import Study, Submission
from labeling.errors import Refusal
from labeling.models import Campaign

BUSY_PERIOD = timedelta(seconds=10)
QUIET_PERIOD = timedelta(minutes=1)
_CLAIM = timedelta(minutes=2)


def due_studies() -> QuerySet[Study]:
    return Study.objects.filter(due_at__lte=timezone.now()).order_by("due_at")


def sync(study_id: int) -> None:
    """One round, unless another process is at it. What goes wrong is left in `Study.problem`."""
    now, row = timezone.now(), Study.objects.filter(pk=study_id)
    if not row.filter(claimed_until__lte=now).update(claimed_until=now + _CLAIM, due_at=now + BUSY_PERIOD):
        return
    study, wait = row.select_related("link__campaign").get(), 0
    try:
        problems = _round(Prolific(), study)
        study.note(problem="\n".join(problems[:5]), synced_at=timezone.now())
        if not problems and (period := _period(study)) != BUSY_PERIOD:
            # An admin who has acted meanwhile has made it due again.
            row.filter(due_at=now + BUSY_PERIOD).update(due_at=period and now + period)
    except Unavailable as trouble:
        study.note(problem=f"{trouble} It will be tried again.")
        wait = min(trouble.retry_after, 3600)
    except Refusal as refusal:
        study.note(problem=str(refusal))
        row.filter(due_at=now + BUSY_PERIOD).update(due_at=now + QUIET_PERIOD)
    finally:
        study.note(claimed_until=timezone.now() + timedelta(seconds=wait))


def _round(api: Prolific, study: Study) -> list[str]:
    if not study.reference:
        drafts.send_draft(api, study)
    _read(api, study, api.study(study.reference))
    if not study.published:
        if study.state == Study.State.RUNNING and study.link.campaign.state == Campaign.State.RUNNING:
            drafts.publish(api, study)
        elif study.state != Study.State.DRAFT:
            study.note(state=Study.State.DRAFT, setback="It was not published: it or its campaign had been halted.")
        return []
    if study.state == Study.State.DRAFT:
        # It was published on Prolific's own site.
        study.note(state=Study.State.RUNNING, setback="")

    submissions.follow(api, study)
    problems = []
    try:
        recruiting.steer(api, study)
    except Declined as refusal:
        problems.append(str(refusal))
    return problems + submissions.approve_finished(api, study)


def _read(api: Prolific, study: Study, remote: Json) -> None:
    """Take over Prolific's figures, which its own site can change."""
    study.note(status=remote["status"], minutes=max(1, round(remote["estimated_completion_time"])))
    reward, places = round(remote["reward"]), round(remote["total_available_places"])
    if (reward, places) != (study.reward_cents, study.places):
        drafts.reprice(study, reward, places, api.cost(reward, places))


def _period(study: Study) -> timedelta | None:
    if study.status in ("ACTIVE", "PUBLISHING") or study.submissions.filter(status__in=Submission.UNDER_WAY).exists():
        return BUSY_PERIOD
    unreviewed = study.submissions.filter(status=Submission.AWAITING_REVIEW).exists()
    return None if study.state == Study.State.STOPPED and not unreviewed else QUIET_PERIOD
