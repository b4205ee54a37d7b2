"""A fitted linear model of scikit-learn's, kept as plain arrays."""

from typing import Any, Self

import numpy as np
from scipy.special import softmax

from ml.classifiers.base import Part


class Linear(Part):
    def fit(self, model: Any, features: Any, labels: np.ndarray) -> Self:
        """Fit `model`, which is anything with `coef_` and `intercept_`. One class is no error: it always wins."""
        self.classes_ = np.unique(labels)
        self.weights_ = np.zeros((features.shape[1], len(self.classes_)))
        self.bias_ = np.zeros(len(self.classes_))
        if len(self.classes_) > 1:
            model.fit(features, labels)
            # Of two classes, scikit-learn scores only the second.
            self.weights_[:, -len(model.coef_) :] = model.coef_.T
            self.bias_[-len(model.coef_) :] = model.intercept_
        return self

    def scores(self, features: Any) -> np.ndarray:
        return features @ self.weights_ + self.bias_

    def margins_as_probabilities(self, features: Any) -> np.ndarray:
        """An SVM gives no probabilities. This reads a text on the margin as about 95% sure."""
        return softmax(3 * self.scores(features), axis=1)
