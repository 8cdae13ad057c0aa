"""Bagging and random forests (lesson 04)."""

import warnings
from dataclasses import KW_ONLY, dataclass
from functools import reduce
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import check_scalar
from sklearn.utils.parallel import Parallel, delayed

from rdtc_lib.classic.base import checked_count, fractions
from rdtc_lib.classic.cart import CART, CARTClassifier, CARTRegressor, TreeSettings
from rdtc_lib.classic.segments import Floats, Ints
from rdtc_lib.classic.table import Table
from rdtc_lib.classic.together import values_in_each

ROWS_FOR_THREADS = 15_000  # on fewer, threads mostly wait for Python's lock and slow the fit


@dataclass(eq=False, repr=False)
class Forest(TreeSettings):
    n_estimators: int = 100
    _: KW_ONLY
    criterion: str
    bootstrap: bool = True
    max_samples: float | None = None
    oob_score: bool = False
    n_jobs: int | None = None
    MEMBER: ClassVar[Any]

    def _fit(self, table: Table, y: NDArray[Any], weight: Floats) -> None:
        """Grow each tree on its own resample of the rows (lesson 04)."""
        check_scalar(self.n_estimators, "n_estimators", Integral, min_val=1)
        if not self.bootstrap and (self.oob_score or self.max_samples is not None):
            raise ValueError("oob_score and max_samples need bootstrap=True.")
        self._rows = np.flatnonzero(weight)
        size = 1.0 if self.max_samples is None else self.max_samples
        self._n_drawn = checked_count("max_samples", size, len(self._rows)) if self.bootstrap else 0
        settings = self._tree_settings(criterion=self.criterion)
        if self.max_features is None:
            settings["max_features"] = 1.0  # still all columns, but ties fall at random

        def grow(seed: int) -> CART:
            times_drawn = np.bincount(self._sample(seed), minlength=len(y))
            member = self.MEMBER(**settings | {"random_state": seed})
            member._fit_within(self, table, y, weight * times_drawn)
            return member

        # Seeds are drawn first, so the trees are the same however the work is shared out.
        jobs = map(delayed(grow), self._seeds(self.n_estimators))
        n_jobs = self.n_jobs if len(y) >= ROWS_FOR_THREADS else 1
        self.estimators_: list[CART] = Parallel(n_jobs, prefer="threads")(jobs)
        if self.oob_score:
            self._score_out_of_bag(table, y, weight)

    def _sample(self, seed: int) -> Ints:
        rng = np.random.default_rng([seed, 1])  # apart from the stream that picks the columns
        return rng.choice(self._rows, self._n_drawn) if self._n_drawn else self._rows

    @property
    def estimators_samples_(self) -> list[Ints]:
        """The rows that each tree drew, with repeats."""
        return [self._sample(member.random_state) for member in self.estimators_]

    @property
    def feature_importances_(self) -> Floats:
        return fractions(np.sum([m.feature_importances_ for m in self.estimators_], axis=0))

    def _mean_value(self, X: ArrayLike) -> Floats:
        rows = self._encode(X)
        values = values_in_each([member.tree_ for member in self.estimators_], rows)
        return reduce(np.add, values) / len(self.estimators_)

    def _score_out_of_bag(self, table: Table, y: NDArray[Any], weight: Floats) -> None:
        """Predict each row with the trees that never saw it (lesson 04)."""
        total, votes = (
            np.zeros((len(y), self.estimators_[0].tree_.value.shape[1])),
            np.zeros(len(y)),
        )
        for member in self.estimators_:
            unseen = np.bincount(self._sample(member.random_state), minlength=len(y)) == 0
            total[unseen] += member.tree_.value[member.tree_.leaves(table.X[unseen])]
            votes += unseen
        if not votes.all():
            message = f"oob_score_ omits {np.sum(votes == 0)} rows that every tree saw; add trees."
            warnings.warn(message, stacklevel=4)
        mean, scored = total / np.where(votes, votes, np.nan)[:, None], votes * weight > 0
        if isinstance(self, ClassifierMixin):
            self.oob_decision_function_, guess, score = mean, mean.argmax(axis=1), accuracy_score
        else:
            self.oob_prediction_, guess, score = mean[:, 0], mean[:, 0], r2_score
        self.oob_score_ = (
            score(y[scored], guess[scored], sample_weight=weight[scored])
            if scored.any()
            else np.nan
        )


@dataclass(kw_only=True, eq=False, repr=False)
class ForestClassifier(ClassifierMixin, Forest):
    """The mean class probabilities of many trees. `max_features=None` is bagging (lesson 04)."""

    criterion: str = "gini"
    max_features: float | str | None = "sqrt"
    MEMBER = CARTClassifier

    def predict_proba(self, X: ArrayLike) -> Floats:
        return self._mean_value(X)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]


@dataclass(kw_only=True, eq=False, repr=False)
class ForestRegressor(RegressorMixin, Forest):
    """The mean of many regression trees. The default, all features, is bagging (lesson 04)."""

    criterion: str = "squared_error"
    max_features: float | str | None = 1.0
    MEMBER = CARTRegressor

    def predict(self, X: ArrayLike) -> Floats:
        return self._mean_value(X)[:, 0]
