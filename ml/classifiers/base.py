"""What every classifier shares: parameters, tracks, clean texts, and tuning on dev."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self, dataclass_transform

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from labeling.chunks import chunks
from labeling.errors import Refusal
from labeling.progress import Progress, unwatched
from ml.classifiers import chinese
from ml.classifiers.texts import tidy
from ml.scoring import languages_of, score

# Small enough that a batch's n-grams stay in the processor's cache.
_BATCH = 128


@dataclass_transform(kw_only_default=True, eq_default=False)
class Part(BaseEstimator):
    """An estimator whose annotated attributes are its parameters.

    What it learns goes in attributes that end in an underscore, as arrays, JSON values or other parts, and
    that is all that is saved. Whatever can be derived from those is a `cached_property`.
    """

    def __init_subclass__(cls, **arguments: Any) -> None:
        super().__init_subclass__(**arguments)
        dataclass(kw_only=True, repr=False, eq=False)(cls)

    def set_params(self, **parameters: Any) -> Self:
        self._forget_derived()
        return super().set_params(**parameters)

    def _forget_derived(self) -> None:
        for name in list(vars(self)):
            if isinstance(getattr(type(self), name, None), cached_property):
                delattr(self, name)


class Classifier(ClassifierMixin, Part):
    """Takes raw texts. On track one it answers with any label; on track two, only with varieties.

    `languages` maps each common label to its varieties. By default it is read from names like EN and EN-GB.
    """

    track: int = 1
    languages: Mapping[str, Sequence[str]] | None = None

    grid: ClassVar[dict[str, Sequence[float]]] = {}
    """The values that `tune` tries. These parameters can change without another fit."""
    may_be_zero: ClassVar[Collection[str]] = ("seed",)
    segments_chinese: ClassVar[bool] = True

    def fit(self, texts: Iterable[str], labels: Iterable[str], progress: Progress = unwatched) -> Self:
        self._forget_derived()
        texts, labels = tidy(texts), [str(label) for label in labels]
        self.languages_ = {
            common: list(varieties) for common, varieties in (self.languages or languages_of(labels)).items()
        }
        self.classes_ = np.array(sorted(set(labels) - set(self._unanswered)))
        if not len(self.classes_):
            raise Refusal(f"There is no training text{' of a variety' if labels else ''}.")
        self.chinese_words_ = chinese.words_of(texts) if self.segments_chinese else None
        rows = zip(self._segmented(texts), labels, strict=True)
        pairs = [(text, taught) for text, label in rows for taught in self._teaches(label)]
        self._fit([text for text, _ in pairs], np.array([label for _, label in pairs]), progress)
        return self

    def tune(
        self,
        texts: Sequence[str],
        labels: Sequence[str],
        dev_texts: Sequence[str],
        dev_labels: Sequence[str],
        *,
        keep: Collection[str] = (),
    ) -> Self:
        """Set the parameters of `grid`, but for those in `keep`, to what scores best on dev. Call `fit` next."""
        for name in self.grid.keys() - set(keep):
            self.fit(texts, labels)
            scores = {}
            # Of values that tie, as most do on a small dev split, the nearest to the default comes first and wins.
            for value in sorted(self.grid[name], key=lambda value: abs(value - getattr(self, name))):
                predicted = self.set_params(**{name: value}).unadapting().predict(dev_texts).tolist()
                scores[value] = score(dev_labels, predicted, self._unanswered)["macro_f1"]
            self.set_params(**{name: max(scores, key=scores.__getitem__)})
        return self

    def predict_proba(self, texts: Iterable[str]) -> np.ndarray:
        """A row for each text, and a column for each of `classes_`."""
        check_is_fitted(self)
        texts = self._segmented(tidy(texts))
        batches = [self._probabilities(batch) for batch in chunks(texts, self._batch_size(len(texts)))]
        return np.concatenate(batches) if batches else np.empty((0, len(self.classes_)))

    def predict(self, texts: Iterable[str]) -> np.ndarray:
        return self.decide(self.predict_proba(texts))

    def decide(self, probabilities: np.ndarray) -> np.ndarray:
        """The label for each row of probabilities."""
        return self.classes_[probabilities.argmax(axis=1)]

    def unadapting(self) -> Self:
        """This classifier, or a copy of it, such that no text's label depends on the texts that come with it."""
        return self

    def check_parameters(self, parameters: Mapping[str, Any]) -> None:
        """Refuse what a person may mistype: a name, or a value that is not of its default's kind."""
        defaults = self.get_params(deep=False)
        for name, value in parameters.items():
            if name not in defaults:
                known = ", ".join(sorted(defaults.keys() - {"track", "languages"}))
                raise Refusal(f"This model has no parameter “{name}”. It has: {known}.")
            if wanted := _unlike(value, defaults[name], name in self.may_be_zero):
                raise Refusal(f"The parameter {name} must be {wanted}, not {value!r}.")

    @property
    def _unanswered(self) -> Collection[str]:
        return self.languages_.keys() if self.track == 2 else ()

    def _teaches(self, label: str) -> Sequence[str]:
        """The labels under which a training text is learnt."""
        return [] if label in self._unanswered else [label]

    def _language_of(self, label: str) -> str:
        """A label that joins several varieties with commas belongs to their language too."""
        variety = label.split(",")[0]
        return next((common for common, varieties in self.languages_.items() if variety in (common, *varieties)), "")

    def _batch_size(self, texts: int) -> int:
        return _BATCH

    def _segmented(self, texts: list[str]) -> list[str]:
        return texts if self.chinese_words_ is None else [chinese.segment(text, self._lexicon) for text in texts]

    @cached_property
    def _lexicon(self) -> frozenset[str]:
        return frozenset(self.chinese_words_ or ())

    def _one_hot(self, labels: np.ndarray) -> np.ndarray:
        return (labels[:, None] == self.classes_).astype(np.float32)

    def _fit(self, texts: list[str], labels: np.ndarray, progress: Progress) -> None:
        raise NotImplementedError

    def _probabilities(self, texts: list[str]) -> np.ndarray:
        raise NotImplementedError


def share_of(progress: Progress, part: int, parts: int) -> Progress:
    """The progress callback for one of several equal parts of the work."""
    return lambda fraction: progress((part + fraction) / parts)


def _unlike(value: Any, default: Any, may_be_zero: bool) -> str:
    """What `value` should have been, or nothing if it will do."""
    if isinstance(default, int | float):
        whole = isinstance(default, int)
        number = isinstance(value, int if whole else int | float) and math.isfinite(value)
        if not number or value < 0 or (value == 0 and not may_be_zero):
            return f"a {'whole ' if whole else ''}number {'of 0 or more' if may_be_zero else 'above 0'}"
    elif isinstance(default, str) and not isinstance(value, str):
        return "text"
    elif isinstance(default, tuple) and not isinstance(value, list | tuple):
        return "a list"
    elif default is None and not isinstance(value, Mapping | None):
        return "a JSON object"
    return ""
