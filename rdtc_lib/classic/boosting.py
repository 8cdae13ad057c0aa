"""Gradient boosting: each tree is fitted to what the ones before it got wrong (lesson 05)."""

from abc import abstractmethod
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import check_scalar

from rdtc_lib.classic.base import checked_amount, fractions
from rdtc_lib.classic.cart import CARTRegressor, TreeSettings
from rdtc_lib.classic.segments import Floats
from rdtc_lib.classic.table import Table
from rdtc_lib.classic.together import values_in_each


@dataclass(kw_only=True, eq=False, repr=False)
class Boosting(TreeSettings):
    n_estimators: int = 100
    learning_rate: float = 0.1
    max_depth: int | None = 3

    def _fit(self, table: Table, y: NDArray[Any], weight: Floats) -> None:
        """Start from a constant, then add small steps down the loss (lesson 05)."""
        check_scalar(self.n_estimators, "n_estimators", Integral, min_val=1)
        self._rate = checked_amount("learning_rate", self.learning_rate)
        self.baseline_ = self._baseline(y, weight)
        scores = np.tile(self.baseline_, (len(y), 1))
        self.estimators_ = np.empty((self.n_estimators, scores.shape[1]), dtype=object)
        seeds = iter(self._seeds(self.estimators_.size))
        for stage in self.estimators_:
            residuals, curvatures = self._residuals(y, scores)
            for k in range(len(stage)):
                stage[k] = CARTRegressor(**self._tree_settings(random_state=next(seeds)))
                stage[k]._fit_within(self, table, residuals[:, k], weight)
                tree = stage[k].tree_
                leaves = tree.leaves(table.X)
                if curvatures is not None:  # Newton's step: Σ residual / Σ curvature in each node
                    curvature = tree.totals(leaves, weight * curvatures[:, k]) / tree.weight
                    step = tree.value / np.maximum(curvature, 1e-12)[:, None]
                    stage[k].tree_ = tree = replace(tree, value=step)
                scores[:, k] += self._rate * tree.value[leaves, 0]

    @abstractmethod
    def _baseline(self, y: NDArray[Any], weight: Floats) -> Floats:
        """The best constant scores."""

    @abstractmethod
    def _residuals(self, y: NDArray[Any], scores: Floats) -> tuple[Floats, Floats | None]:
        """Minus the loss's slope in each score, and its curvature unless that is 1."""

    def _staged_scores(self, X: ArrayLike) -> Iterator[Floats]:
        rows = self._encode(X)
        steps = values_in_each([member.tree_ for member in self.estimators_.flat], rows)
        scores = self.baseline_
        for stage in zip(*[steps] * len(scores), strict=True):  # a tree for each score
            yield (scores := scores + self._rate * np.concatenate(stage, axis=1))

    def _scores(self, X: ArrayLike) -> Floats:
        return deque(self._staged_scores(X), maxlen=1)[0]

    @property
    def feature_importances_(self) -> Floats:
        return fractions(np.sum([m.tree_.feature_gains for m in self.estimators_.flat], axis=0))


class BoostingRegressor(RegressorMixin, Boosting):
    """Boosting with squared error: each tree predicts the residuals so far (lesson 05)."""

    def _baseline(self, y: Floats, weight: Floats) -> Floats:
        return np.array([np.average(y, weights=weight)])

    def _residuals(self, y: Floats, scores: Floats) -> tuple[Floats, None]:
        return y[:, None] - scores, None

    def predict(self, X: ArrayLike) -> Floats:
        return self._scores(X)[:, 0]

    def staged_predict(self, X: ArrayLike) -> Iterator[Floats]:
        """The prediction after each tree."""
        return (scores[:, 0] for scores in self._staged_scores(X))


class BoostingClassifier(ClassifierMixin, Boosting):
    """Boosting with log loss (lesson 05). Two classes share one score; more have one each."""

    def _baseline(self, y: NDArray[Any], weight: Floats) -> Floats:
        log_prior = np.log(np.maximum(np.bincount(y, weight) / weight.sum(), 1e-16))
        return np.diff(log_prior) if len(log_prior) == 2 else log_prior - log_prior.mean()

    def _residuals(self, y: NDArray[Any], scores: Floats) -> tuple[Floats, Floats]:
        n_scores = scores.shape[1]
        p = self._probabilities(scores)[:, -n_scores:]
        truth = y[:, None] == np.arange(len(self.classes_))[-n_scores:]
        # K scores that move at once each take (K − 1) / K of a step (Friedman, 2001).
        return truth - p, p * (1 - p) * n_scores / max(n_scores - 1, 1)

    def _probabilities(self, scores: Floats) -> Floats:
        if len(self.classes_) == 2:
            scores = np.column_stack([np.zeros(len(scores)), scores])
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    def decision_function(self, X: ArrayLike) -> Floats:
        """The log odds of the second class, or a score for each of more than two."""
        scores = self._scores(X)
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def predict_proba(self, X: ArrayLike) -> Floats:
        return self._probabilities(self._scores(X))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def staged_predict_proba(self, X: ArrayLike) -> Iterator[Floats]:
        return map(self._probabilities, self._staged_scores(X))

    def staged_predict(self, X: ArrayLike) -> Iterator[NDArray[Any]]:
        """The predicted classes after each round of trees."""
        return (self.classes_[p.argmax(axis=1)] for p in self.staged_predict_proba(X))
