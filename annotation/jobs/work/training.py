from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from annotation.jobs.kinds import kind
from annotation.jobs.models import Job
from annotation.jobs.queue import enqueue
from labeling.models import Release
from labeling.progress import Progress
from ml.classifiers import DEFAULT
from ml.models import Run


@kind("train", queue="training")
def train(job: Job, progress: Progress) -> dict[str, Any]:
    from ml import runs

    assert job.release
    return {"run": runs.train(job.release, **job.arguments, progress=progress).pk}


def queue_training(
    release: Release, track: int, model: str = DEFAULT, *, by: User | None = None, **options: Any
) -> Job:
    title = f"Train {model}, {Run.Track(track).label.lower()}"
    return enqueue(train, title, release=release, by=by, arguments={"track": track, "model": model, **options})


@transaction.atomic
def retrain(release: Release) -> None:
    """Queue the default model on both tracks, unless the release has had its training queued."""
    if not release.jobs.filter(kind=train.name).exists():
        for track in Run.Track:
            queue_training(release, track.value)
