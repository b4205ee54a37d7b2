"""Starts Celery's processes."""

import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from celery.beat import EmbeddedService, Scheduler
from celery.exceptions import SecurityWarning
from celery.signals import worker_ready
from django.conf import settings

from annotation.site.celery import QUEUES, app
from labeling.errors import Refusal


def _pulse() -> None:
    """For a container's health check, which looks at the age of this file."""
    Path(tempfile.gettempdir(), "truelabel-pulse").touch()


class _PulsingScheduler(Scheduler):
    """Keeps nothing on disk: the schedule is all intervals."""

    def tick(self, *args: Any, **kwargs: Any) -> float:
        _pulse()
        return super().tick(*args, **kwargs)


def run_worker(queues: Sequence[str], concurrency: int) -> None:
    _need_redis()
    worker_ready.connect(lambda sender, **_: sender.timer.call_repeatedly(2, _pulse), weak=False)
    _work(queues, concurrency)


def run_beat() -> None:
    _need_redis()
    app.loader.import_default_modules()
    app.Beat(scheduler=f"{__name__}:_PulsingScheduler", quiet=True).run()


def run_all_in_one() -> None:
    """Every queue and the schedule, beside `up`. The sweep leaves threads free for the periodic tasks."""
    # Celery's advice to root, to use --uid, names an option that `up` does not have.
    warnings.filterwarnings("ignore", category=SecurityWarning)
    app.loader.import_default_modules()
    EmbeddedService(app, thread=True, scheduler_cls="celery.beat:Scheduler").start()  # type: ignore[union-attr]
    _work(QUEUES, sum(settings.JOB_SLOTS.values()) + 5)


def _work(queues: Sequence[str], concurrency: int) -> None:
    # Threads are enough: each only watches over the process that does a job.
    options: dict[str, Any] = {"without_gossip": True, "without_mingle": True, "without_heartbeat": True}
    app.Worker(pool="threads", concurrency=concurrency, queues=queues, quiet=True, **options).start()


def _need_redis() -> None:
    if not settings.REDIS_URL:
        raise Refusal("Set REDIS_URL. Without Redis, `truelabel up` runs the only worker.")
