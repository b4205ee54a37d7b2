"""Texts as the classifiers see them."""

import re
import unicodedata
from collections.abc import Iterable

from labeling.errors import Refusal

# Python's \w leaves out combining marks, which would cut up most words of the Indic scripts.
_MARKS = "".join(mark for mark in map(chr, range(0x300, 0x2000)) if unicodedata.category(mark).startswith("M"))
LETTER = re.compile(rf"[\w{_MARKS}]")
WORD = re.compile(rf"{LETTER.pattern}+|\S")
"""A run of letters and digits, or one other sign."""


def tidy(texts: Iterable[str]) -> list[str]:
    """The texts with composed accents and single spaces."""
    if isinstance(texts, str):
        raise Refusal("Give a list of texts, not one text.")
    return [unicodedata.normalize("NFC", _single_spaced(text)) for text in texts]


def _single_spaced(text: str) -> str:
    # Most texts are so already, and looking is quicker than splitting. No other space is printable.
    return text.strip() if text.isprintable() and "  " not in text else " ".join(text.split())
