"""The form of the DSL-ML task at VarDial 2024: labels joined by commas, a tab, and the text, with no quoting."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from labeling.chunks import chunks
from labeling.errors import Refusal
from labeling.labels import Language
from labeling.releases.entries import SPLITS, Entry
from labeling.releases.formats import dsl_tl
from labeling.releases.selection import Selection
from labeling.releases.unpacking import Corpus, numbered_lines

_LINE = re.compile(r"(?P<labels>[^\W\d][\w-]*(?:, ?[\w-]+)*)\t(?P<text>[^\t]+)")
_BREAKS = re.compile(r"[\t\n\r\v\f\x1c-\x1e\x85\u2028\u2029]+")


def files(selection: Selection) -> Iterator[tuple[str, Iterable[bytes]]]:
    for language in selection.release.languages:
        for split in SPLITS:
            yield f"{language.common}_{split}.tsv", _lines(language, selection.entries(split, language.common))
    yield from dsl_tl.held_back_file(selection)


def _lines(language: Language, entries: Iterable[Entry]) -> Iterator[bytes]:
    written = {language.common: ",".join(sorted(language.varieties))}
    for chunk in chunks(entry for entry in entries if entry.label):
        yield "".join(f"{written.get(e.label, e.label)}\t{_on_one_line(e.text)}\r\n" for e in chunk).encode()


def _on_one_line(text: str) -> str:
    return text if text.isprintable() else _BREAKS.sub(" ", text)


def read(corpus: Corpus) -> Iterator[Entry]:
    """All of a language's varieties make its common label. Some of three or more stay joined by commas."""
    found = corpus.named(dsl_tl.SPLIT_FILE)
    heads = [line for _, path in found for line in path.read_bytes()[:20_000].decode(errors="replace").split("\n")[:9]]
    if sum(bool(_LINE.fullmatch(line.lstrip("\ufeff"))) for line in heads) * 2 <= sum("\t" in line for line in heads):
        return

    rows = []
    varieties = defaultdict(set)
    for named, path in found:
        language, split = named["language"], named["split"].lower()
        for number, line in numbered_lines(path):
            if parts := _LINE.fullmatch(line):
                labels, text = set(parts["labels"].replace(" ", "").split(",")), parts["text"]
            elif split == "test" and "\t" not in line:
                labels, text = set(), line
            else:
                raise Refusal(f"{path.name}: Line {number}: expected labels, a tab and the text.")
            varieties[language] |= labels
            rows.append((f"{split}-{number}", text, labels, language, split))
    for key, text, labels, language, split in rows:
        label = language if len(labels) > 1 and labels == varieties[language] else ",".join(sorted(labels))
        yield Entry(key, text, label, language, split)
    yield from dsl_tl.read(corpus.only(dsl_tl.BLIND_TEST))
