"""The form of the DMT task at VarDial 2019: segmented Mandarin text, a tab, and M or T. It is only read."""

from collections.abc import Iterator

from labeling.errors import Refusal
from labeling.releases.entries import Entry
from labeling.releases.unpacking import Corpus

# The corpus has no common label, so none of its entries has this one.
_LANGUAGE = "ZH"


def read(corpus: Corpus) -> Iterator[Entry]:
    for named, path in corpus.named(r"(?P<split>train|dev|test)\.txt"):
        split = named["split"].lower()
        for number, row in enumerate(corpus.rows(path, (), quotes="text"), 1):
            label = row["label"].strip().upper()
            if label not in ("M", "T") and (label or split != "test"):
                raise Refusal(f"{path.name}: Line {row.line}: expected a text, a tab, and M or T.")
            yield Entry(f"{split}-{number}", row["text"].strip(), label, _LANGUAGE, split)
