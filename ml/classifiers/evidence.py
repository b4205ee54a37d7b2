"""Boils a text's thousands of n-grams down to a few numbers about each pair of labels."""

from collections.abc import Sequence
from functools import cached_property
from itertools import combinations

import numpy as np
from numba import njit
from scipy.sparse import csr_array

from ml.classifiers.base import Part
from ml.classifiers.ngrams import Vocabulary

_SUMMARIES = 4
# A log-ratio nearer to zero than this is too weak to count as a marker.
_WEAK = np.float32(0.5)


class Evidence(Part):
    """For each n-gram and pair of labels, r is the log-ratio of its smoothed shares of their texts' n-grams.

    A text's features are Σr and Σr·|r|, each over the root of its number of n-grams; the strength of its
    markers for either label, √Σmax(±r − 0.5, 0)²; and the share of its n-grams that are unknown.
    Between two varieties the sums also count without their signs: little evidence either way is what marks
    the `common` label, and a linear model could not see that for itself.
    """

    vocabulary: Vocabulary
    common: str = ""
    smoothing: float = 0.5

    def fit_transform(self, texts: Sequence[str], labels: np.ndarray) -> np.ndarray:
        """Each text's features as they would be had it been left out, so that a model can be fitted on them."""
        self._forget_derived()
        ngrams = self.vocabulary.fit_transform(texts)
        members = labels[:, None] == np.unique(labels)
        self.rivals_ = [at for at, pair in enumerate(combinations(np.unique(labels), 2)) if self.common not in pair]
        self.counts_ = (ngrams.T @ members.astype(np.float32)).astype(np.int32)
        self.sizes_ = self.counts_.sum(axis=0)
        # Leaving a text out takes one from its label's count of each of its n-grams, whichever text it is.
        # The label shrinks by a text of mean size: were it not to, what all texts hold would betray the label.
        own = np.eye(members.shape[1], dtype=np.int32)
        parts = [
            self._features(ngrams[chosen], self._table(self.counts_ - one, self.sizes_ * (1 - one / chosen.sum())))
            for chosen, one in zip(members.T, own, strict=True)
        ]
        places = np.concatenate([np.flatnonzero(chosen) for chosen in members.T])
        return np.concatenate(parts)[np.argsort(places)]

    def transform(self, texts: Sequence[str]) -> np.ndarray:
        return self._features(self.vocabulary.transform(texts), self._ratios)

    @cached_property
    def _ratios(self) -> np.ndarray:
        return self._table(self.counts_, self.sizes_)

    def _table(self, counts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """A row for each n-gram: its r for each pair of labels, and last whether it is known."""
        counts = np.maximum(counts, 0).astype(np.float32)
        sizes = np.maximum(sizes, 1).astype(np.float32)
        # Smoothing in proportion to a label's size keeps a rare n-gram from speaking for the smallest label.
        logs = np.log(counts / sizes + np.float32(self.smoothing / max(self.sizes_.mean(), 1)))
        ratios = [logs[:, first] - logs[:, second] for first, second in combinations(range(len(sizes)), 2)]
        return np.column_stack([*ratios, counts.any(axis=1)]).astype(np.float32)

    def _features(self, ngrams: csr_array, table: np.ndarray) -> np.ndarray:
        features = np.zeros((ngrams.shape[0], _SUMMARIES * (table.shape[1] - 1) + 1))
        gathered = np.empty((table.shape[1], np.diff(ngrams.indptr).max()), np.float32)
        _summarise(ngrams.indices, ngrams.indptr, table, gathered, features)
        sums = [_SUMMARIES * pair + summary for pair in self.rivals_ for summary in (0, 1)]
        return np.hstack([features, np.abs(features[:, sums])])


@njit(cache=True, nogil=True, fastmath=True)
def _summarise(
    columns: np.ndarray, starts: np.ndarray, table: np.ndarray, gathered: np.ndarray, features: np.ndarray
) -> None:
    """A text's rows of the table are first gathered side by side, so that the sums use vector instructions."""
    zero = np.float32(0)
    for text in range(len(features)):
        held = columns[starts[text] : starts[text + 1]]
        for pair in range(table.shape[1]):
            for at in range(len(held)):
                gathered[pair, at] = table[np.uint32(held[at]), pair]
        known = zero
        for at in range(len(held)):
            known += gathered[-1, at]
        scale = 1 / np.sqrt(np.maximum(known, 1))
        for pair in range(table.shape[1] - 1):
            plain = squared = towards = against = zero
            for at in range(len(held)):
                ratio = gathered[pair, at]
                plain += ratio
                squared += ratio * abs(ratio)
                towards += max(ratio - _WEAK, zero) ** 2
                against += max(-ratio - _WEAK, zero) ** 2
            first = _SUMMARIES * pair
            features[text, first] = plain * scale
            features[text, first + 1] = squared * scale
            features[text, first + 2] = np.sqrt(towards)
            features[text, first + 3] = np.sqrt(against)
        features[text, -1] = 1 - known / max(len(held), 1)
