"""Scores a file of predictions against a file of gold labels."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from labeling.errors import Refusal
from labeling.labels import fold
from labeling.reading import AS_FOUND, LABELS, Options, read_rows
from ml.scoring import languages_of, score, score_sets

TRACKS = ("1", "2", "multi")

_LISTED = re.compile(r"""[^,;|\[\]'"]+""")


def score_files(
    gold: Path, predictions: Path, track: str, common: Collection[str] = (), options: Options = AS_FOUND
) -> dict[str, Any]:
    """DSL-TL's common label and DSL-ML's list of all the varieties mean the same, so either does on any track.

    `common` names common labels that their spelling does not give away. `options` say how to read `gold`.
    The result's `unknown` are the predicted labels that no gold label matches; they count as wrong.
    """
    true, guessed = _read(gold, options), _read(predictions, Options(encoding=options.encoding))
    # Of one label's spellings, that in capitals and with a hyphen sorts first.
    written = sorted({label for labels in {*true, *guessed} for label in labels}, reverse=True)
    spelling = {fold(label): label for label in written}
    in_gold = {fold(label) for labels in set(true) for label in labels}

    languages = {name: set(varieties) for name, varieties in languages_of(in_gold).items()}
    for name in map(fold, common):
        if name not in spelling:
            raise Refusal(f"Neither file has the label “{name}”.")
        languages.setdefault(name, in_gold - set(map(fold, common)))
    for name, varieties in languages.items():
        spelling.setdefault(name, spelling[min(varieties, default=name)][: len(name)])

    def as_set(labels: tuple[str, ...]) -> set[str]:
        return {spelling[variety] for label in map(fold, labels) for variety in languages.get(label, [label])}

    def as_one(labels: tuple[str, ...]) -> str:
        folded = set(map(fold, labels))
        whole = (name for name, varieties in languages.items() if len(folded) > 1 and folded == varieties)
        return ",".join(spelling[label] for label in list(whole) or sorted(folded))

    if track == "multi":
        scores = score_sets(list(map(as_set, true)), list(map(as_set, guessed)))
    else:
        without = [spelling[name] for name in languages] if track == "2" else []
        scores = score(list(map(as_one, true)), list(map(as_one, guessed)), without)
    unknown = sorted(spelling[label] for label in spelling.keys() - in_gold - languages.keys())
    return {**scores, "unknown": unknown}


def _read(path: Path, options: Options) -> list[tuple[str, ...]]:
    try:
        cells = [row["label"] for row in read_rows(path, LABELS, options)]
    except Refusal as refusal:
        raise Refusal(f"{path.name}: {refusal}") from None
    return [tuple(filter(None, map(str.strip, _LISTED.findall(cell)))) or (cell,) for cell in cells]
