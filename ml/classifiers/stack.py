"""The default classifier: it finds the language, then weighs several views of the evidence for each label."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from labeling.progress import Progress
from ml.classifiers.base import Classifier, Part, share_of
from ml.classifiers.evidence import Evidence
from ml.classifiers.linear import Linear
from ml.classifiers.ngrams import Vocabulary
from ml.classifiers.routing import Router

_VIEWS: list[dict[str, Any]] = [
    {"unit": "characters", "shortest": 1, "longest": 5},
    {"unit": "characters", "shortest": 6, "longest": 7, "lower": True},
    {"unit": "words", "longest": 2},
    {"unit": "words", "lower": True},
    {"unit": "shapes", "shortest": 2, "longest": 7},
]


class Length(Part):
    """A short text has had less chance to give its variety away."""

    def fit_transform(self, texts: Sequence[str], labels: np.ndarray) -> np.ndarray:
        return self.transform(texts)

    def transform(self, texts: Sequence[str]) -> np.ndarray:
        return np.log1p([[len(text)] for text in texts])


class Stack(Classifier):
    """For each language, a logistic regression on leave-one-out features of every view.

    Its probabilities are the regression's own. Its answer is the label that adds most to the expected macro-F1,
    which for a rare label need not be the likeliest.
    """

    C: float = 0.02
    smoothing: float = 0.5

    def decide(self, probabilities: np.ndarray) -> np.ndarray:
        gains = np.where(probabilities > 0, _gains(probabilities, self.f1_, self.sizes_), -np.inf)
        return self.classes_[gains.argmax(axis=1)]

    def _views(self, common: str) -> list[Any]:
        """Parts with `transform`, and a `fit_transform` whose features owe nothing to a text's own label."""
        vocabularies = (Vocabulary(binary=True, **view) for view in _VIEWS)
        return [*(Evidence(vocabulary=one, common=common, smoothing=self.smoothing) for one in vocabularies), Length()]

    def _teaches(self, label: str) -> Sequence[str]:
        """On track two it still learns the common label, as what no variety can claim."""
        answered = label not in self._unanswered or np.isin(self.languages_[label], self.classes_).any()
        return [label] if answered else []

    def _fit(self, texts: list[str], labels: np.ndarray, progress: Progress) -> None:
        language_of = {label: self._language_of(label) for label in np.unique(labels)}
        languages = np.array([language_of[label] for label in labels])
        self.router_ = Router().fit(texts, languages.tolist())
        self.stacks_: dict[str, dict[str, Any]] = {}
        self.f1_, self.sizes_ = np.zeros((2, len(self.classes_)))
        for done, language in enumerate(self.router_.languages_):
            chosen = np.flatnonzero(languages == language)
            watched = share_of(progress, done, len(self.router_.languages_))
            self._fit_language(language, [texts[at] for at in chosen], labels[chosen], watched)

    def _fit_language(self, language: str, texts: list[str], labels: np.ndarray, progress: Progress) -> None:
        views, parts = self._views(language), []
        for view in views:
            parts.append(view.fit_transform(texts, labels))
            progress(len(parts) / len(views))
        scaler = StandardScaler()
        features = scaler.fit_transform(np.hstack(parts))
        regression = Linear().fit(LogisticRegression(C=self.C, max_iter=1000), features, labels)
        self.stacks_[language] = {
            "views": views,
            "mean": scaler.mean_,
            "scale": scaler.scale_,
            "regression": regression,
        }
        answered, columns = self._answered(regression)
        probabilities = softmax(regression.scores(features), axis=1)[:, answered]
        self.f1_[columns], self.sizes_[columns] = _expected_f1(probabilities)

    def _probabilities(self, texts: list[str]) -> np.ndarray:
        probabilities = np.zeros((len(texts), len(self.classes_)))
        for language, chosen in self.router_.route(texts):
            stack, routed = self.stacks_[language], [texts[at] for at in chosen]
            features = np.hstack([view.transform(routed) for view in stack["views"]])
            scores = stack["regression"].scores((features - stack["mean"]) / stack["scale"])
            answered, columns = self._answered(stack["regression"])
            probabilities[np.ix_(chosen, columns)] = softmax(scores[:, answered], axis=1)
        return probabilities

    def _answered(self, regression: Linear) -> tuple[np.ndarray, np.ndarray]:
        """Which of a language's labels are answers on this track, and their places in `classes_`."""
        answered = np.isin(regression.classes_, self.classes_)
        return answered, np.searchsorted(self.classes_, regression.classes_[answered])

    def _batch_size(self, texts: int) -> int:
        return 1024


def _gains(probabilities: np.ndarray, f1: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """F1 is 2·hits / size, where size is support + guesses. So one more guess is expected to add this."""
    return (2 * probabilities - f1 * probabilities.sum(axis=1, keepdims=True)) / sizes


def _expected_f1(probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each label's F1 and size when every text gets the label of the greatest gain, which depends on those."""
    support, scored = probabilities.sum(axis=0), probabilities.sum(axis=1)
    f1, sizes = np.full(len(support), 0.5), 2 * support
    for _ in range(20):
        guessed = np.eye(len(support))[_gains(probabilities, f1, sizes).argmax(axis=1)]
        # Half steps, so that it settles.
        sizes = (sizes + support + scored @ guessed) / 2
        f1 = (f1 + 2 * (guessed * probabilities).sum(axis=0) / sizes) / 2
    return f1, sizes
