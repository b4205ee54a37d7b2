import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4

from django.core.files import File
from django.core.files.storage import default_storage
from django.utils.text import get_valid_filename

from annotation.jobs.kinds import kind
from annotation.jobs.models import Job
from labeling.importing.items import import_items
from labeling.importing.votes import import_votes
from labeling.progress import Progress


def store_upload(upload: File) -> str:
    """Put an upload where any worker can get it, and return its name there."""
    return default_storage.save(f"uploads/{uuid4().hex}/{get_valid_filename(f'{upload.name}'[-100:])}", upload)


@contextmanager
def uploaded(name: str) -> Iterator[Path]:
    """A local copy of a stored upload, which is deleted afterwards."""
    try:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, Path(name).name)
            with default_storage.open(name) as source, path.open("wb") as target:
                shutil.copyfileobj(source, target)
            yield path
    finally:
        default_storage.delete(name)


@kind("import-items")
def items(job: Job, progress: Progress) -> dict[str, Any]:
    assert job.campaign
    with uploaded(job.arguments["file"]) as path:
        return {"message": str(import_items(job.campaign, path, progress=progress))}


@kind("import-votes")
def votes(job: Job, progress: Progress) -> dict[str, Any]:
    assert job.campaign
    with uploaded(job.arguments["file"]) as path:
        return {"message": str(import_votes(job.campaign, path, progress=progress))}
