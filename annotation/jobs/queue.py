"""Queueing jobs, and getting their messages to a worker."""

import logging
from datetime import timedelta
from functools import partial
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from annotation.jobs.kinds import Kind
from annotation.jobs.models import Job

logger = logging.getLogger(__name__)

MAX_ATTEMPTS = 3
STALE_AFTER = timedelta(seconds=15)
REPUBLISH_AFTER = timedelta(seconds=15)
# How many jobs of each queue run at once beside `up`, where one worker serves them all.
EMBEDDED_SLOTS = {"short": 2, "training": 1}


def enqueue(kind: Kind, title: str, **fields: Any) -> Job:
    """Queue a job. `fields` are the row's: `arguments`, `campaign`, `release` and `by`."""
    job = Job.objects.create(kind=kind.name, queue=kind.queue, title=title, **fields)
    if settings.REDIS_URL:
        transaction.on_commit(partial(_publish, job))
    return job


def cancel(job: Job) -> None:
    """Its worker notices at the next heartbeat, and ends the work."""
    Job.objects.filter(pk=job.pk, state__in=Job.UNFINISHED).update(
        state=Job.State.CANCELLED, finished_at=timezone.now()
    )


def sweep() -> None:
    """Take back the jobs whose worker has gone quiet, and publish those that wait."""
    now = timezone.now()
    stale = Job.objects.filter(state=Job.State.RUNNING, heartbeat_at__lt=now - STALE_AFTER)
    if stale.exists():
        error = f"Its worker stopped {MAX_ATTEMPTS} times before the job was done."
        stale.filter(attempts__gte=MAX_ATTEMPTS).update(state=Job.State.FAILED, error=error, finished_at=now)
        stale.update(state=Job.State.WAITING, published_at=None)

    waiting = Job.objects.filter(state=Job.State.WAITING).order_by("pk")
    if settings.REDIS_URL:
        due = list(waiting.filter(Q(published_at=None) | Q(published_at__lt=now - REPUBLISH_AFTER)))
    else:
        running = list(Job.objects.filter(state=Job.State.RUNNING).values_list("queue", flat=True))
        free = {queue: max(0, slots - running.count(queue)) for queue, slots in EMBEDDED_SLOTS.items()}
        due = [job for queue, slots in free.items() for job in waiting.filter(queue=queue)[:slots]]
    for job in due:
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
