"""Takes a published corpus in as a release, with the splits that its authors chose."""

import ast
import re
import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from labeling.errors import Refusal
from labeling.labels import Language
from labeling.models import Release
from labeling.reading import ITEMS, Row, read_rows
from labeling.releases.entries import SPLITS, Entry
from labeling.releases.formats.dsl_tl import BLIND_TEST
from labeling.releases.store import check_name, store_release
from labeling.spans import parse_markers

_SPLIT_FILE = re.compile(r"(?P<language>\w[\w-]*)_(?P<split>train|dev|test)\.tsv")
_FEATURES_FILE = re.compile(r"(?P<language>\w[\w-]*)_withFeatures\.tsv")


def import_release(name: str, location: str) -> Release:
    """Import DSL-TL's layout from a folder, a zip or a URL. What is odd about it is in `manifest["warnings"]`."""
    check_name(name)
    with _unpacked(location) as folder:
        entries = list(_entries(sorted(folder.rglob("*.tsv"))))
    if not any(entry.label for entry in entries):
        raise Refusal(f"{location} holds no files named like EN_train.tsv.")
    labels = defaultdict(set)
    for entry in entries:
        if entry.label:
            labels[entry.language].add(entry.label)
    languages = [Language(common, tuple(sorted(found - {common}))) for common, found in sorted(labels.items())]
    release = store_release(name, languages, entries, warnings=_warnings(entries))
    release.save()
    return release


@contextmanager
def _unpacked(location: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(location)
        if location.startswith(("http://", "https://")):
            path = _download(location, Path(scratch, "corpus.zip"))
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                archive.extractall(path := Path(scratch, "corpus"))
        if not path.is_dir():
            raise Refusal(f"{location} is neither a folder nor a zip file.")
        yield path


def _download(url: str, path: Path) -> Path:
    import httpx

    try:
        with httpx.stream("GET", url, follow_redirects=True, timeout=60) as response, path.open("wb") as file:
            file.writelines(response.raise_for_status().iter_bytes())
    except httpx.HTTPError as error:
        raise Refusal(f"Cannot download {url}: {error}") from None
    return path


def _rows(path: Path) -> list[Row]:
    try:
        return list(read_rows(path, ITEMS))
    except Refusal as refusal:
        raise Refusal(f"{path.name}: {refusal}") from None


def _entries(paths: list[Path]) -> Iterator[Entry]:
    features = {
        row["text"]: (named["language"], row)
        for path in paths
        if (named := _FEATURES_FILE.fullmatch(path.name))
        for row in _rows(path)
    }

    def markers(text: str) -> list[dict[str, object]]:
        typed = ast.literal_eval(features[text][1]["markers"]) if text in features else []
        return [vars(span) for span in parse_markers(text, typed)]

    for path in paths:
        if named := _SPLIT_FILE.fullmatch(path.name):
            for row in _rows(path):
                text = row["text"]
                yield Entry(row["id"], text, row["label"], named["language"], named["split"], markers=markers(text))
        elif path.name == BLIND_TEST:
            for number, row in enumerate(_rows(path), 1):
                text = row["text"]
                language, known = features.get(text, ("", row))
                yield Entry(
                    known["id"] or f"test-{number}",
                    text,
                    known["label"],
                    language,
                    "test",
                    markers=markers(text),
                )


def _warnings(entries: list[Entry]) -> list[str]:
    texts = {split: {entry.text for entry in entries if entry.split == split} for split in SPLITS}
    return [
        f"{len(shared):,} of the texts occur in both {first} and {second}."
        for first, second in [("train", "dev"), ("train", "test"), ("dev", "test")]
        if (shared := texts[first] & texts[second])
    ]
