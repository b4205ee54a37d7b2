"""How far a macro-F1 can be trusted, and whether two differ by more than chance.

Rows with the same gold and predicted labels are interchangeable, so both methods draw counts of such cells
and not rows. Their cost does not grow with the split.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

DRAWS = 10_000


@dataclass(frozen=True)
class Comparison:
    """Of the first run's macro-F1 less the second's. `p` is two-sided."""

    difference: float
    interval: list[float]
    p: float
    only_first_right: int
    only_second_right: int


def interval(gold: Sequence[str], predicted: Sequence[str], without: Collection[str] = ()) -> list[float]:
    """The 95% percentile bootstrap interval."""
    (true, guessed), counts = _cells(without, gold, predicted)
    return _middle(_macro_f1(_resampled(counts), true, guessed))


def compare(
    gold: Sequence[str], first: Sequence[str], second: Sequence[str], without: Collection[str] = ()
) -> Comparison:
    """A paired bootstrap interval, and an approximate randomisation test that swaps the runs' answers by row."""
    (true, ones, others), counts = _cells(without, gold, first, second)

    def difference(kept: np.ndarray, swapped: np.ndarray) -> np.ndarray:
        both, twice = np.hstack([kept, swapped]), np.r_[true, true]
        return _macro_f1(both, twice, np.r_[ones, others]) - _macro_f1(both, twice, np.r_[others, ones])

    observed = difference(counts[None], 0 * counts[None])[0]
    resampled = _resampled(counts)
    swapped = np.random.default_rng(0).binomial(counts, 0.5, (DRAWS, len(counts)))
    as_extreme = np.abs(difference(counts - swapped, swapped)) >= abs(observed) - 1e-12
    return Comparison(
        difference=float(observed),
        interval=_middle(difference(resampled, 0 * resampled)),
        p=float(as_extreme.sum() + 1) / (DRAWS + 1),
        only_first_right=int(counts[(ones == true) & (others != true)].sum()),
        only_second_right=int(counts[(ones != true) & (others == true)].sum()),
    )


def _cells(without: Collection[str], *columns: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    cells = Counter(row for row in zip(*columns, strict=True) if row[0] not in without)
    return np.array(list(cells)).T, np.array(list(cells.values()))


def _resampled(counts: np.ndarray) -> np.ndarray:
    return np.random.default_rng(0).multinomial(counts.sum(), counts / counts.sum(), DRAWS)


def _macro_f1(counts: np.ndarray, true: np.ndarray, guessed: np.ndarray) -> np.ndarray:
    """For each row of cell counts, over the gold labels that it holds."""
    labels, counts = np.unique(true), counts.astype(float)
    is_true, is_guessed = true[:, None] == labels, guessed[:, None] == labels
    support = counts @ is_true
    f1 = 2 * (counts @ (is_true & is_guessed)) / np.maximum(support + counts @ is_guessed, 1)
    return f1.sum(axis=1) / (support > 0).sum(axis=1)


def _middle(draws: np.ndarray) -> list[float]:
    return np.percentile(draws, [2.5, 97.5]).tolist()
