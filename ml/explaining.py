"""Why a classifier gave a text its label. It asks the classifier only for probabilities, so it works for all."""

import re
from dataclasses import dataclass

import numpy as np

from ml.classifiers import chinese
from ml.classifiers.base import Classifier
from ml.classifiers.texts import WORD, tidy

_ONE_CHARACTER = re.compile(rf"{chinese.HAN.pattern.removesuffix('+')}|[A-Za-z0-9]+|\S")


@dataclass(frozen=True)
class Explanation:
    """`words` make up the text, each with what it adds to the log-odds of `label` over its nearest `rival`."""

    label: str
    rival: str
    probabilities: list[tuple[str, float]]
    words: list[tuple[str, float]]


def explain(classifier: Classifier, text: str) -> Explanation:
    """Leave out one word at a time, and see how the odds move."""
    (text,) = tidy([text])
    by_character = chinese.HAN.search(text) and not chinese.is_segmented(text)
    spans = [word.span() for word in (_ONE_CHARACTER if by_character else WORD).finditer(text)]
    variants = [text, *(text[:start] + text[end:] for start, end in spans)]
    probabilities = classifier.unadapting().predict_proba(variants)

    ranked = np.argsort(-probabilities[0], kind="stable")
    labels = classifier.classes_.tolist()
    chosen = labels.index(classifier.decide(probabilities[:1])[0])
    rival = next((at for at in ranked if at != chosen), chosen)
    odds = np.log((probabilities[:, chosen] + 1e-12) / (probabilities[:, rival] + 1e-12))
    words, done = [], 0
    for (start, end), without in zip(spans, odds[1:], strict=True):
        words += [(text[done:start], 0.0), (text[start:end], float(odds[0] - without))]
        done = end
    return Explanation(
        labels[chosen],
        labels[rival],
        [(labels[at], float(probabilities[0, at])) for at in ranked],
        [(word, weight) for word, weight in words if word],
    )
