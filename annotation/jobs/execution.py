"""Runs a job in a process of its own, which can be cancelled, and which gives its memory back."""

import logging
import subprocess
import time
from typing import Any

from django.db import DatabaseError, InterfaceError, OperationalError, connection
from django.db.models import QuerySet
from django.utils import timezone

from annotation.jobs.kinds import find_kind
from annotation.jobs.models import Job
from annotation.site.processes import start_command
from labeling.errors import Refusal

logger = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 2


def claim(job_id: int) -> int | None:
    """The number of the attempt that the caller may now make. Of duplicate messages, only one gets it."""
    waiting = Job.objects.filter(pk=job_id, state=Job.State.WAITING)
    for made in waiting.values_list("attempts", flat=True):
        claimed = {
            "state": Job.State.RUNNING,
            "attempts": made + 1,
            "heartbeat_at": timezone.now(),
            "progress": 0,
        }
        if waiting.filter(attempts=made).update(**claimed):
            return made + 1
    return None


def supervise(job_id: int, attempt: int) -> None:
    """Beat for as long as the job's process lives, and end that process if the job is no longer ours."""
    with start_command("perform_job", str(job_id), str(attempt)) as child:
        while child.poll() is None:
            try:
                child.wait(HEARTBEAT_SECONDS)
            except subprocess.TimeoutExpired:
                if not _beat(job_id, attempt):
                    child.kill()
                    return
    if child.returncode:
        # Its heartbeat now goes stale, and the sweep tries again or fails it.
        logger.warning("The process of job %s ended with status %s.", job_id, child.returncode)


def perform(job_id: int, attempt: int) -> None:
    """Do the work of a claimed job, and record how it ended."""
    job = Job.objects.get(pk=job_id)
    reported = 0.0

    def progress(fraction: float) -> None:
        nonlocal reported
        if time.monotonic() - reported > 0.5:
            reported = time.monotonic()
            _ours(job_id, attempt).update(progress=fraction)

    ending: dict[str, Any]
    try:
        ending = {"state": Job.State.DONE, "progress": 1, "result": find_kind(job.kind).work(job, progress)}
    except Refusal as refusal:
        ending = {"state": Job.State.FAILED, "error": str(refusal)}
    except OSError as error:
        logger.exception("Job %s failed.", job_id)
        ending = {"state": Job.State.FAILED, "error": f"{error.strerror or type(error).__name__}."}
    except (OperationalError, InterfaceError):
        # Left running, so that the sweep gives it another attempt when the database is back.
        raise
    except Exception as error:
        logger.exception("Job %s failed.", job_id)
        ending = {
            "state": Job.State.FAILED,
            "error": f"{type(error).__name__}. The worker's log has the details.",
        }
    _ours(job_id, attempt).update(**ending, finished_at=timezone.now())


def _ours(job_id: int, attempt: int) -> QuerySet[Job]:
    return Job.objects.filter(pk=job_id, attempts=attempt, state=Job.State.RUNNING)


def _beat(job_id: int, attempt: int) -> bool:
    try:
        return bool(_ours(job_id, attempt).update(heartbeat_at=timezone.now()))
    except DatabaseError:
        connection.close()
        return True
