"""The form in which DSL-TL was published: no header, tabs, CSV quoting and CRLF."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence

from labeling.models import Release
from labeling.releases.entries import SPLITS, Entry

BLIND_TEST = "DSL-TL-test.tsv"


def tsv(rows: Iterable[Sequence[str]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, "excel-tab").writerows(rows)
    return text.getvalue().encode()


def files(release: Release, entries: Sequence[Entry]) -> Iterator[tuple[str, bytes]]:
    for language in release.languages:
        for split in SPLITS:
            chosen = (e for e in entries if e.language == language.common and e.split == split and e.label)
            yield f"{language.common}_{split}.tsv", tsv((e.id, e.text, e.label) for e in chosen)
    if unlabelled := [(entry.text,) for entry in entries if not entry.label]:
        yield BLIND_TEST, tsv(unlabelled)
