"""Where sealed releases live: a row, and a JSON Lines file named by its own checksum."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from django.core.exceptions import ValidationError
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from labeling.errors import Refusal
from labeling.labels import Language
from labeling.models import Release
from labeling.releases.entries import SPLITS, Entry

FORMAT = 1


def check_name(name: str) -> None:
    if Release.objects.filter(name=name).exists():
        raise Refusal(f"There is already a release “{name}”, and releases never change. Choose another name.")
    try:
        Release(name=name).clean_fields(exclude=["checksum", "manifest"])
    except ValidationError as error:
        raise Refusal(" ".join(error.messages)) from None


def find_release(name: str) -> Release:
    try:
        return Release.objects.get(name=name)
    except Release.DoesNotExist:
        known = ", ".join(Release.objects.values_list("name", flat=True)) or "none yet"
        raise Refusal(f"There is no release “{name}”. Releases: {known}.") from None


def file_name(checksum: str) -> str:
    return f"releases/{checksum}.jsonl"


def store_release(name: str, languages: Iterable[Language], entries: Sequence[Entry], **facts: Any) -> Release:
    """Write the entries file, and return the release for the caller to save."""
    content = "".join(json.dumps(vars(entry), ensure_ascii=False) + "\n" for entry in entries).encode()
    checksum = hashlib.sha256(content).hexdigest()
    default_storage.save(file_name(checksum), ContentFile(content))
    manifest = {
        "format": FORMAT,
        "languages": {language.common: list(language.varieties) for language in languages},
        "counts": {split: Counter(e.label for e in entries if e.split == split) for split in SPLITS},
        **facts,
    }
    return Release(name=name, checksum=checksum, manifest=manifest)


def read_entries(release: Release) -> list[Entry]:
    """The release's entries, once their file has been checked against its checksum."""
    try:
        with default_storage.open(file_name(release.checksum)) as file:
            content = file.read()
    except FileNotFoundError:
        content = b""
    if hashlib.sha256(content).hexdigest() != release.checksum:
        raise Refusal(f"The file of release “{release}” is missing or altered. Restore it from a backup.")
    return [Entry(**json.loads(line)) for line in content.splitlines()]
