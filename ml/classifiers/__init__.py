"""Scikit-learn estimators that take raw texts. None of them needs Django."""

from pkgutil import resolve_name
from typing import Any

from labeling.errors import Refusal

# Named, not imported, so that listing them costs the web process nothing.
CLASSIFIERS = {"nb": "ml.classifiers.naive_bayes:NaiveBayes"}
DEFAULT = "nb"


def classifier_class(name: str) -> Any:
    if name not in CLASSIFIERS:
        raise Refusal(f"There is no model “{name}”. Choose from: {', '.join(CLASSIFIERS)}.")
    return resolve_name(CLASSIFIERS[name])
