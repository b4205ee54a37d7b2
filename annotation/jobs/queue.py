"""Queueing jobs, and getting their messages to a worker."""

import logging
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.utils import timezone

from annotation.jobs.kinds import Kind
from annotation.jobs.models import Job

logger = logging.getLogger(__name__)

MAX_ATTEMPTS = 3
STALE_AFTER = timedelta(seconds=15)
REPUBLISH_AFTER = timedelta(seconds=15)


def enqueue(kind: Kind, title: str, **fields: Any) -> Job:
    """Queue a job. `fields` are the row's: `arguments`, `campaign`, `release` and `by`.

    Only the sweep talks to the broker, so no request waits for Redis, or fails without it.
    """
    return Job.objects.create(kind=kind.name, queue=kind.queue, title=title, **fields)


def cancel(job: Job) -> None:
    """Its worker notices at the next heartbeat, and ends the work."""
    Job.objects.filter(pk=job.pk, state__in=Job.UNFINISHED).update(
        state=Job.State.CANCELLED, finished_at=timezone.now()
    )


def sweep() -> None:
    """Take back the jobs whose worker has gone quiet, and publish those whose turn it is.

    Holding the rest back keeps a worker's threads free for lease expiry and crowd polling.
    """
    now = timezone.now()
    stale = Job.objects.filter(state=Job.State.RUNNING, heartbeat_at__lt=now - STALE_AFTER)
    if stale.exists():
        error = f"Its worker stopped {MAX_ATTEMPTS} times before the job was done."
        stale.filter(attempts__gte=MAX_ATTEMPTS).update(state=Job.State.FAILED, error=error, finished_at=now)
        stale.update(state=Job.State.WAITING, published_at=None)

    for queue, slots in settings.JOB_SLOTS.items():
        jobs = Job.objects.filter(queue=queue)
        free = max(0, slots - jobs.filter(state=Job.State.RUNNING).count())
        for job in jobs.filter(state=Job.State.WAITING).order_by("pk")[:free]:
            if job.published_at is None or job.published_at < now - REPUBLISH_AFTER:
                _publish(job)


def _publish(job: Job) -> None:
    from kombu.exceptions import OperationalError

    from annotation.site.celery import app

    try:
        app.send_task("jobs.execute", [job.pk], queue=job.queue, ignore_result=True)
    except OperationalError as error:
        logger.warning("Job %s waits for the broker to come back: %s", job.pk, error)
    else:
        Job.objects.filter(pk=job.pk).update(published_at=timezone.now())
