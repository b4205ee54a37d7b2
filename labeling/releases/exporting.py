"""Writes a release's files, piece by piece. The same release always gives the same bytes."""

import hashlib
import json
import zipfile
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from labeling.errors import Refusal
from labeling.models import Release
from labeling.releases.datasheet import datasheet_file
from labeling.releases.formats import find_format
from labeling.releases.formats.pipes import Pipe
from labeling.releases.selection import Selection
from labeling.releases.store import open_entries
from labeling.releases.unpacking import CHECKSUMS, MANIFEST

TRACKS = (1, 2)


def export_name(release: Release, format: str, track: int = 1) -> str:
    return f"{release.name}-{format}{'-track-2' if track == 2 else ''}"


def release_files(release: Release, format: str, track: int = 1) -> Iterator[tuple[str, Iterable[bytes]]]:
    """Each file's name and content. A file must be read to its end before the next is asked for."""
    chosen = find_format(format)
    if track not in TRACKS:
        raise Refusal("The track is 1 or 2.")
    checksums: dict[str, str] = {}

    def summed(name: str, pieces: Iterable[bytes]) -> Iterator[bytes]:
        digest = hashlib.sha256()
        for piece in pieces:
            digest.update(piece)
            yield piece
        checksums[name] = digest.hexdigest()

    with open_entries(release) as entries:
        selection = Selection(release, track, entries)
        for name, pieces in chain(chosen.files(selection), [(MANIFEST, [_manifest(selection)])]):
            yield name, summed(name, pieces)
    yield "README.md", [datasheet_file(release, track, chosen.card(selection), chosen.description, checksums)]
    yield CHECKSUMS, ["".join(f"{checksum}  {name}\n" for name, checksum in checksums.items()).encode()]


def export_to_folder(release: Release, folder: Path, format: str = "dsl-tl", track: int = 1) -> list[Path]:
    paths = []
    for name, pieces in release_files(release, format, track):
        paths.append(path := folder / name)
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            file.writelines(pieces)
    return paths


def zip_stream(release: Release, format: str = "dsl-tl", track: int = 1) -> Iterator[bytes]:
    """The export as a zip file. A refusal comes from this call, and never part-way through the stream."""
    files = release_files(release, format, track)
    # Some unzippers dislike ZIP64 in a stream, so it is kept for releases that may need it.
    return _zipped(chain([next(files)], files), large=sum(release.sizes.values()) > 500_000)


def _zipped(files: Iterable[tuple[str, Iterable[bytes]]], large: bool) -> Iterator[bytes]:
    with zipfile.ZipFile(pipe := Pipe(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, pieces in files:
            with archive.open(name, "w", force_zip64=large) as member:
                for piece in pieces:
                    member.write(piece)
                    yield pipe.drain()
    yield pipe.drain()


def _manifest(selection: Selection) -> bytes:
    release = selection.release
    facts = {"name": release.name, "checksum": release.checksum, "track": selection.track, "counts": selection.counts}
    return json.dumps(release.manifest | facts, ensure_ascii=False, indent=2, sort_keys=True).encode() + b"\n"
