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
    """Import a corpus from a folder, a zip or a URL. What is odd about it is in `manifest["warnings"]`."""
    check_name(name)
    with _unpacked(location) as folder:
        tables = sorted(folder.rglob("*.tsv"))
        entries = _dmt(folder) or _dsl_ml(tables) or list(_entries(tables))
    if not any(entry.label for entry in entries):
        raise Refusal(f"{location} holds no files named like EN_train.tsv.")
    labels = defaultdict(set)
    for entry in entries:
        if entry.label:
            labels[entry.language].update(entry.label.split(","))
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


def _pairs(path: Path) -> list[list[str]]:
    return [line.split("\t") for line in path.read_text("utf-8-sig").split("\n") if line.strip()]


def _dmt(folder: Path) -> list[Entry]:
    found = sorted(folder.rglob("train.txt"))
    if len(found) > 1:
        choices = " or ".join(str(path.parent.relative_to(folder)) for path in found)
        raise Refusal(f"There is more than one corpus here. Choose one: {choices}.")
    return [
        Entry(f"{split}-{number}", text.strip(), label.strip(), "ZH", split)
        for train in found
        for split in SPLITS
        if (path := train.with_stem(split)).exists()
        for number, (text, label) in enumerate(_pairs(path), 1)
    ]


def _dsl_ml(paths: list[Path]) -> list[Entry]:
    files = [(named, _pairs(path)) for path in paths if (named := _SPLIT_FILE.fullmatch(path.name))]
    if not all(len(row) == 2 for _, rows in files for row in rows):
        return []
    varieties = defaultdict(set)
    for named, rows in files:
        varieties[named["language"]].update(label for labels, _ in rows for label in labels.split(","))
    return [
        Entry(
            f"{split}-{number}", text, common if set(labels.split(",")) == varieties[common] else labels, common, split
        )
        for named, rows in files
        for common, split in [named.groups()]
        for number, (labels, text) in enumerate(rows, 1)
    ]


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
