"""A saved model is an npz file: arrays, and a JSON card that says how they came about. Never a pickle."""

import json
from importlib.metadata import version
from typing import IO, Any

import numpy as np

from ml.classifiers import classifier_class

FORMAT = 1


def save_model(file: IO[bytes], name: str, classifier: Any, **provenance: Any) -> None:
    card = {
        "format": FORMAT,
        "model": name,
        "parameters": classifier.get_params(),
        "versions": {package: version(package) for package in ("truelabel", "numpy", "scikit-learn")},
        **provenance,
    }
    fitted = {key: value for key, value in vars(classifier).items() if key.endswith("_")}
    np.savez_compressed(file, card=json.dumps(card), allow_pickle=False, **fitted)


def load_model(file: IO[bytes]) -> Any:
    with np.load(file, allow_pickle=False) as saved:
        arrays = dict(saved)
    card = json.loads(arrays.pop("card").item())
    classifier = classifier_class(card["model"])(**card["parameters"])
    vars(classifier).update(arrays)
    return classifier
