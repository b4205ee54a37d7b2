"""Scores as the DSL-TL shared task gives them."""

from collections import Counter
from collections.abc import Collection, Sequence
from statistics import fmean
from typing import Any

from labeling.errors import Refusal


def common_labels(labels: Collection[str]) -> set[str]:
    """Those that other labels extend, as EN-GB extends EN."""
    return {label for label in labels if any(other.startswith(f"{label}-") for other in labels)}


def score(gold: Sequence[str], predicted: Sequence[str], without: Collection[str] = ()) -> dict[str, Any]:
    """Macro-F1 over the gold labels. Track two passes the common labels as `without`, to drop their rows."""
    if len(gold) != len(predicted):
        raise Refusal(f"There are {len(gold):,} gold labels and {len(predicted):,} predictions.")
    pairs = Counter(pair for pair in zip(gold, predicted, strict=True) if pair[0] not in without)
    if not pairs:
        raise Refusal("There is no row to score.")
    labels = {}
    for label in sorted({true for true, _ in pairs}):
        hits = pairs[label, label]
        support = sum(count for (true, _), count in pairs.items() if true == label)
        guesses = sum(count for (_, guess), count in pairs.items() if guess == label)
        labels[label] = {
            "precision": hits / guesses if guesses else 0.0,
            "recall": hits / support,
            "f1": 2 * hits / (support + guesses),
            "support": support,
        }
    return {"macro_f1": fmean(figures["f1"] for figures in labels.values()), "labels": labels}
