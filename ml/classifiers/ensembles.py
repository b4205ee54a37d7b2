"""The three ensembles of Hu et al. 2019."""

from collections.abc import Collection, Mapping, Sequence
from copy import copy
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.model_selection import KFold
from sklearn.svm import LinearSVC

from labeling.errors import Refusal
from labeling.progress import Progress
from ml.classifiers import DEFAULT_MEMBERS, MEMBERS, make_classifier
from ml.classifiers.base import Classifier, share_of
from ml.classifiers.linear import Linear


class Ensemble(Classifier):
    """`members` are names of models, by default those that need no extra; `settings` has parameters by name."""

    members: Sequence[str] = DEFAULT_MEMBERS
    settings: Mapping[str, Mapping[str, Any]] | None = None

    segments_chinese: ClassVar[bool] = False

    def tune(
        self,
        texts: Sequence[str],
        labels: Sequence[str],
        dev_texts: Sequence[str],
        dev_labels: Sequence[str],
        *,
        keep: Collection[str] = (),
    ) -> Self:
        settings = {}
        for name, member in zip(self.members, self._unfitted(), strict=True):
            given = (self.settings or {}).get(name, {})
            member.tune(texts, labels, dev_texts, dev_labels, keep=given)
            settings[name] = {**given, **{tuned: getattr(member, tuned) for tuned in member.grid}}
        return self.set_params(settings=settings)

    def unadapting(self) -> Self:
        twin = copy(self)
        twin.members_ = [member.unadapting() for member in self.members_]
        return twin

    def _unfitted(self) -> list[Classifier]:
        if not self.members or not all(name in MEMBERS for name in self.members):
            raise Refusal(f"An ensemble's members are one or more of: {', '.join(MEMBERS)}.")
        settings = self.settings or {}
        if not all(name in self.members and isinstance(given, Mapping) for name, given in settings.items()):
            raise Refusal('Give the settings by member, such as {"nb": {"penalty": 1.3}}.')
        shared = {"track": self.track, "languages": self.languages}
        return [make_classifier(name, **{**settings.get(name, {}), **shared}) for name in self.members]

    def _teaches(self, label: str) -> Sequence[str]:
        return [label]

    def _fit(self, texts: list[str], labels: np.ndarray, progress: Progress) -> None:
        self.members_ = self._fitted(texts, labels, progress)

    def _fitted(self, texts: list[str], labels: np.ndarray, progress: Progress) -> list[Classifier]:
        members = self._unfitted()
        return [
            member.fit(texts, labels, share_of(progress, done, len(members))) for done, member in enumerate(members)
        ]

    def _opinions(self, members: list[Classifier], texts: list[str]) -> np.ndarray:
        """Probabilities by text, member and class. A member fitted on a fold may not know every class."""
        opinions = np.zeros((len(texts), len(members), len(self.classes_)))
        for place, member in enumerate(members):
            opinions[:, place, np.searchsorted(self.classes_, member.classes_)] = member.predict_proba(texts)
        return opinions

    def _batch_size(self, texts: int) -> int:
        """An adaptive member needs the batch whole."""
        return max(texts, 1)


class MostConfident(Ensemble):
    def _probabilities(self, texts: list[str]) -> np.ndarray:
        opinions = self._opinions(self.members_, texts)
        return opinions[np.arange(len(texts)), opinions.max(axis=2).argmax(axis=1)]


class MeanProbability(Ensemble):
    def _probabilities(self, texts: list[str]) -> np.ndarray:
        return self._opinions(self.members_, texts).mean(axis=1)


class StackedSVM(Ensemble):
    """The SVM learns from probabilities that members gave to texts on which they were not trained."""

    folds: int = 5
    C: float = 1.0
    seed: int = 0

    def _fit(self, texts: list[str], labels: np.ndarray, progress: Progress) -> None:
        answerable = np.flatnonzero(np.isin(labels, self.classes_))
        if not 2 <= self.folds <= len(answerable):
            raise Refusal(f"The folds must number from 2 to the {len(answerable):,} training texts, not {self.folds}.")
        opinions = np.zeros((len(answerable), len(self.members), len(self.classes_)))
        for done, (_, fold) in enumerate(KFold(self.folds, shuffle=True, random_state=self.seed).split(answerable)):
            rest = np.setdiff1d(np.arange(len(texts)), answerable[fold])
            members = self._fitted([texts[at] for at in rest], labels[rest], share_of(progress, done, self.folds + 1))
            opinions[fold] = self._opinions(members, [texts[at] for at in answerable[fold]])
        svm = LinearSVC(C=self.C, class_weight="balanced", random_state=self.seed)
        self.svm_ = Linear().fit(svm, opinions.reshape(len(answerable), -1), labels[answerable])
        super()._fit(texts, labels, share_of(progress, self.folds, self.folds + 1))

    def _probabilities(self, texts: list[str]) -> np.ndarray:
        return self.svm_.margins_as_probabilities(self._opinions(self.members_, texts).reshape(len(texts), -1))
