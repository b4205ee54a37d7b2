"""Scores as the DSL-TL and DSL-ML shared tasks give them."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence, Sized
from statistics import fmean
from typing import Any

from labeling.errors import Refusal


def languages_of(labels: Iterable[str]) -> dict[str, list[str]]:
    """Each common label and its varieties, as far as names tell: EN-GB is a variety of EN."""
    languages: dict[str, list[str]] = {}
    for label in sorted(set(labels)):
        common, dash, _ = label.rpartition("-")
        if dash and "," not in label:
            languages.setdefault(common, []).append(label)
    return languages


def score(gold: Sequence[str], predicted: Sequence[str], without: Collection[str] = ()) -> dict[str, Any]:
    """Macro-F1 over the gold labels. Track two passes the common labels as `without`, to drop their rows."""
    _check_paired(gold, predicted)
    pairs = [pair for pair in zip(gold, predicted, strict=True) if pair[0] not in without]
    return score_sets([{true} for true, _ in pairs], [{guess} for _, guess in pairs])


def score_sets(gold: Sequence[Collection[str]], predicted: Sequence[Collection[str]]) -> dict[str, Any]:
    """The same where a text can have several labels: each is a yes-or-no question of its own."""
    _check_paired(gold, predicted)
    support = Counter(label for labels in gold for label in labels)
    if not support:
        raise Refusal("There is no row to score.")
    guesses = Counter(label for labels in predicted for label in labels)
    hits = Counter(label for true, guessed in zip(gold, predicted, strict=True) for label in true if label in guessed)
    labels = {
        label: {
            "precision": hits[label] / guesses[label] if guesses[label] else 0.0,
            "recall": hits[label] / support[label],
            "f1": 2 * hits[label] / (support[label] + guesses[label]),
            "support": support[label],
        }
        for label in sorted(support)
    }
    return {"macro_f1": fmean(figures["f1"] for figures in labels.values()), "labels": labels}


def _check_paired(gold: Sized, predicted: Sized) -> None:
    if len(gold) != len(predicted):
        raise Refusal(f"There are {len(gold):,} gold labels and {len(predicted):,} predictions.")
