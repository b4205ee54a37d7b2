"""Uploaded files, and the jobs that import them."""

import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from datetime import timedelta
from pathlib import Path
from typing import Any
from uuid import uuid4

from django.contrib.auth.models import User
from django.core.exceptions import SuspiciousFileOperation
from django.core.files import File
from django.core.files.storage import FileSystemStorage, default_storage
from django.utils.text import get_valid_filename

from annotation.jobs.courtesy import giving_way
from annotation.jobs.kinds import kind
from annotation.jobs.models import Job
from annotation.jobs.queue import enqueue
from labeling.errors import Refusal
from labeling.importing.batches import abandoned_batches, discard_abandoned
from labeling.importing.items import import_items
from labeling.importing.sampling import EVERYTHING, Sampling
from labeling.importing.votes import import_votes
from labeling.models import Campaign
from labeling.progress import Progress
from labeling.reading import AS_FOUND, Options

_FOLDER = "uploads"
_KEPT_FOR = timedelta(days=1)


def store_upload(upload: File) -> str:
    """Put an upload where any worker can get it, and return its name there."""
    try:
        # A file system allows 255 bytes, and the end of the name tells the format.
        name = get_valid_filename(f"{upload.name}"[-60:])
    except SuspiciousFileOperation:
        name = "upload"
    return default_storage.save(f"{_FOLDER}/{int(time.time())}-{uuid4().hex}/{name}", upload)


@contextmanager
def local_copy(name: str) -> Iterator[Path]:
    if not default_storage.exists(name):
        raise Refusal("The uploaded file is gone: it has been imported, or was left for over a day. Upload it again.")
    if isinstance(default_storage, FileSystemStorage):
        yield Path(default_storage.path(name))
        return
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, Path(name).name)
        with default_storage.open(name) as source, path.open("wb") as target:
            shutil.copyfileobj(source, target)
        yield path


@contextmanager
def uploaded(name: str) -> Iterator[Path]:
    """A stored upload, which is deleted once it has been used. After a failure it stays, for another try."""
    with local_copy(name) as path:
        yield path
    delete_upload(name)


def delete_upload(name: str) -> None:
    default_storage.delete(name)
    with suppress(OSError):
        default_storage.delete(name.rpartition("/")[0])


def queue_import(
    campaign: Campaign,
    file: str,
    *,
    holds: str,
    by: User | None,
    options: Options = AS_FOUND,
    sampling: Sampling = EVERYTHING,
    dry_run: bool = False,
) -> Job:
    """Queue the import of a stored upload, which holds "items", "votes" or "controls"."""
    arguments = {"file": file, "options": asdict(options), "dry_run": dry_run}
    if holds != "votes":
        arguments |= {"controls": holds == "controls", "sampling": asdict(sampling)}
    title = f"{'Check' if dry_run else 'Import'} {Path(file).name}"
    return enqueue(votes if holds == "votes" else items, title, campaign=campaign, by=by, arguments=arguments)


@contextmanager
def _file_of(job: Job) -> Iterator[tuple[Path, Options, bool]]:
    dry_run = job.arguments.get("dry_run", False)
    with (local_copy if dry_run else uploaded)(job.arguments["file"]) as path:
        yield path, Options(**job.arguments.get("options", {})), dry_run


@kind("import-items")
def items(job: Job, progress: Progress) -> dict[str, Any]:
    assert job.campaign
    controls, sampling = job.arguments.get("controls", False), Sampling(**job.arguments.get("sampling", {}))
    progress = giving_way(progress)
    with _file_of(job) as (path, options, dry_run):
        return import_items(
            job.campaign, path, options, controls=controls, sampling=sampling, dry_run=dry_run, progress=progress
        ).as_dict()


@kind("import-votes")
def votes(job: Job, progress: Progress) -> dict[str, Any]:
    assert job.campaign
    with _file_of(job) as (path, options, dry_run):
        return import_votes(job.campaign, path, options, dry_run=dry_run, progress=progress).as_dict()


@kind("discard-import")
def discard(job: Job, progress: Progress) -> dict[str, Any]:
    assert job.campaign
    discard_abandoned(job.campaign)
    return {"message": "The items of an import that never ended are removed."}


def tidy_up() -> None:
    """Delete the uploads that nobody went on to import, and queue the removal of killed imports' hidden items."""
    unfinished = Job.objects.filter(state__in=Job.UNFINISHED)
    in_use = {arguments.get("file") for arguments in unfinished.values_list("arguments", flat=True)}
    for name in _old_uploads():
        if name not in in_use:
            delete_upload(name)
    for batch in abandoned_batches():
        if not unfinished.filter(campaign=batch.campaign_id, kind__in=[items.name, discard.name]).exists():
            enqueue(discard, f"Clear away the import of {batch.name}", campaign=batch.campaign)


def _old_uploads() -> Iterator[str]:
    with suppress(FileNotFoundError):
        for folder in default_storage.listdir(_FOLDER)[0]:
            stored_at = folder.partition("-")[0]
            if stored_at.isdecimal() and int(stored_at) < time.time() - _KEPT_FOR.total_seconds():
                yield from (f"{_FOLDER}/{folder}/{name}" for name in default_storage.listdir(f"{_FOLDER}/{folder}")[1])
