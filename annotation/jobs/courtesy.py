"""Keeps a job that writes much from holding up annotators.

Its low priority is not enough: it does not reach PostgreSQL's own processes, and on SQLite it only makes the job
hold the write lock for longer.
"""

from time import sleep

from django.db.models import Max

from labeling.models import Lease
from labeling.progress import Progress

_SECONDS_PER_LEASE = 0.025
_LONGEST_REST = 0.5


def giving_way(progress: Progress) -> Progress:
    """After each step, rest for longer than it took to serve the annotators who came since the last one."""
    seen = _newest_lease()

    def step(fraction: float) -> None:
        nonlocal seen
        progress(fraction)
        before, seen = seen, _newest_lease()
        sleep(min(max(seen - before, 0) * _SECONDS_PER_LEASE, _LONGEST_REST))

    return step


def _newest_lease() -> int:
    return Lease.objects.aggregate(newest=Max("pk"))["newest"] or 0
