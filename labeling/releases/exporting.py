"""Writes a release's files. The same release always gives the same bytes."""

import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from labeling.errors import Refusal
from labeling.models import Release
from labeling.releases.formats import FORMATS
from labeling.releases.store import read_entries


def release_files(release: Release, format: str) -> Iterator[tuple[str, bytes]]:
    if format not in FORMATS:
        raise Refusal(f"There is no format “{format}”. Choose from: {', '.join(FORMATS)}.")
    return FORMATS[format](release, read_entries(release))


def export_to_folder(release: Release, folder: Path, format: str = "dsl-tl") -> list[Path]:
    paths = []
    for name, content in release_files(release, format):
        paths.append(path := folder / name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    return paths


def export_to_zip(release: Release, target: IO[bytes], format: str = "dsl-tl") -> None:
    with zipfile.ZipFile(target, "w") as archive:
        for name, content in release_files(release, format):
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
