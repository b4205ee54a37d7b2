"""The character n-gram Naive Bayes of Zampieri et al. 2023, which is not scikit-learn's."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

_MIX = np.uint64(0x9E3779B97F4A7C15)


def _ngrams(texts: Sequence[str], length: int) -> tuple[np.ndarray, np.ndarray]:
    """A 64-bit hash of each n-gram, and the index of its text."""
    padded = [f" {' '.join(text.split())} " for text in texts]
    points = np.frombuffer("".join(padded).encode("utf-32-le"), np.uint32).astype(np.uint64)
    owners = np.repeat(np.arange(len(padded)), [len(text) for text in padded])
    count = max(0, len(points) - length + 1)
    hashes = np.zeros(count, np.uint64)
    for offset in range(length):
        hashes = (hashes + points[offset : offset + count]) * _MIX
    inside = owners[:count] == owners[length - 1 :]
    return hashes[inside], owners[:count][inside]


class NaiveBayes(ClassifierMixin, BaseEstimator):
    """The class with the lowest mean n-gram cost wins, with no prior.

    Where a class has T n-grams of some length, one that it has seen costs -log10(count / T), and one that
    it has not costs penalty · log10(T).
    """

    def __init__(self, shortest: int = 3, longest: int = 3, penalty: float = 1.2) -> None:
        self.shortest = shortest
        self.longest = longest
        self.penalty = penalty

    def fit(self, texts: Sequence[str], labels: Sequence[str]) -> Self:
        self.classes_, classes = np.unique(np.asarray(labels), return_inverse=True)
        for length in range(self.shortest, self.longest + 1):
            hashes, owners = _ngrams(texts, length)
            keys, rows = np.unique(hashes, return_inverse=True)
            counts = np.zeros((len(keys) + 1, len(self.classes_)), np.int32)
            np.add.at(counts, (rows, classes[owners]), 1)
            setattr(self, f"keys_{length}_", keys)
            setattr(self, f"counts_{length}_", counts)
        return self

    def predict(self, texts: Sequence[str]) -> np.ndarray:
        costs = np.zeros((len(texts), len(self.classes_)))
        for length in range(self.shortest, self.longest + 1):
            keys, counts = getattr(self, f"keys_{length}_"), getattr(self, f"counts_{length}_")
            if not len(keys):
                continue
            totals = np.log10(np.maximum(counts.sum(axis=0), 2))
            table = np.where(counts, totals - np.log10(np.maximum(counts, 1)), self.penalty * totals)
            hashes, owners = _ngrams(texts, length)
            rows = np.minimum(np.searchsorted(keys, hashes), len(keys) - 1)
            rows[keys[rows] != hashes] = len(keys)
            for column in range(len(self.classes_)):
                costs[:, column] += np.bincount(owners, table[rows, column], len(texts))
        return self.classes_[costs.argmin(axis=1)]
