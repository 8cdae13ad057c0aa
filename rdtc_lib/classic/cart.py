"""One tree, as a scikit-learn estimator (lessons 02 and 03)."""

from dataclasses import dataclass
from math import floor, log2, sqrt
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin, RegressorMixin, clone
from sklearn.utils import Bunch, check_random_state, check_scalar

from rdtc_lib.classic import criteria
from rdtc_lib.classic.base import TableEstimator, checked_amount, checked_count, fractions
from rdtc_lib.classic.growing import Grower
from rdtc_lib.classic.segments import Floats, Ints
from rdtc_lib.classic.table import Table
from rdtc_lib.path import Path


# A dataclass writes the __init__ that scikit-learn reads the parameters from.
@dataclass(kw_only=True, eq=False, repr=False)
class TreeSettings(TableEstimator):
    """How a tree grows, alone or in an ensemble. docs/classic.md describes each setting."""

    max_depth: int | None = None
    min_samples_split: float = 2
    min_samples_leaf: float = 1
    min_impurity_split: float = 0.0
    min_impurity_decrease: float = 0.0
    ccp_alpha: float = 0.0
    max_features: float | str | None = None
    categorical_features: Any = None
    random_state: Any = None

    def _tree_settings(self, **changes: Any) -> dict[str, Any]:
        return {name: getattr(self, name) for name in TreeSettings.__dataclass_fields__} | changes

    def _seeds(self, count: int) -> list[int]:
        return check_random_state(self.random_state).randint(2**31 - 1, size=count).tolist()


class CART(TreeSettings):
    criterion: str
    CRITERIA: ClassVar[dict[str, criteria.Criterion]]

    def _fit(self, table: Table, y: NDArray[Any], weight: Floats) -> None:
        if self.criterion not in self.CRITERIA:
            raise ValueError(f"criterion must be in {list(self.CRITERIA)}, not {self.criterion!r}.")
        if self.max_depth is not None:
            check_scalar(self.max_depth, "max_depth", Integral, min_val=0)
        strength = checked_amount("ccp_alpha", self.ccp_alpha)
        tree = Grower(
            table,
            y,
            weight,
            getattr(self, "classes_", None),
            self.CRITERIA[self.criterion],
            np.inf if self.max_depth is None else self.max_depth,
            checked_count("min_samples_split", self.min_samples_split, len(y), least=2),
            checked_count("min_samples_leaf", self.min_samples_leaf, len(y)),
            checked_amount("min_impurity_split", self.min_impurity_split),
            checked_amount("min_impurity_decrease", self.min_impurity_decrease),
            self._columns_per_split(len(table.features)),
            np.random.default_rng(self._seed()),
        ).grow()
        self.tree_ = tree.prune(strength) if strength else tree

    def _seed(self) -> int:
        if isinstance(self.random_state, Integral):  # spares the slow start of a RandomState
            return int(self.random_state)
        return 0 if self.max_features is None else self._seeds(1)[0]

    def _fit_within(self, ensemble: TreeSettings, table: Table, y: Any, weight: Floats) -> None:
        """Fit to data that an ensemble has already checked and ranked."""
        for name in ("features_", "n_features_in_", "feature_names_in_"):
            if hasattr(ensemble, name):
                setattr(self, name, getattr(ensemble, name))
        if isinstance(self, ClassifierMixin):
            self.classes_ = ensemble.classes_
        self._fit(table, y, weight)

    def _columns_per_split(self, n_columns: int) -> int | None:
        wanted = self.max_features
        if isinstance(wanted, str):
            if wanted not in ("sqrt", "log2"):
                raise ValueError(f"max_features must be 'sqrt', 'log2' or a number: {wanted!r}.")
            return max(1, floor(sqrt(n_columns) if wanted == "sqrt" else log2(n_columns)))
        return (
            None if wanted is None else checked_count("max_features", wanted, n_columns, 1, floor)
        )

    def apply(self, X: ArrayLike) -> Ints:
        """The leaf that each row reaches."""
        rows = self._encode(X)
        return self.tree_.leaves(rows)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        leaves = self.apply(X)
        return self.tree_.node_prediction[leaves]

    def explain(self, X: ArrayLike) -> list[Path]:
        """Each row's questions and answers, from the root to its leaf."""
        self._encode(X)
        return self.tree_.explain(X)

    def cost_complexity_pruning_path(self, X: Any, y: Any, sample_weight: Any = None) -> Bunch:
        """Each `ccp_alpha` that changes the tree, with the new cost and leaves (lesson 03)."""
        tree = clone(self).set_params(ccp_alpha=0.0).fit(X, y, sample_weight).tree_
        alphas, impurities, n_leaves = tree.pruning_path()
        return Bunch(ccp_alphas=alphas, impurities=impurities, n_leaves=n_leaves)

    def get_depth(self) -> int:
        return self.tree_.depth

    def get_n_leaves(self) -> int:
        return self.tree_.n_leaves

    @property
    def feature_importances_(self) -> Floats:
        """Each column's fraction of the gain of all splits (lesson 04)."""
        return fractions(self.tree_.feature_gains)


@dataclass(kw_only=True, eq=False, repr=False)
class CARTClassifier(ClassifierMixin, CART):
    """A classification tree, grown by `"gini"` or `"entropy"` (lesson 02)."""

    criterion: str = "gini"
    CRITERIA = criteria.CLASSIFICATION

    def predict_proba(self, X: ArrayLike) -> Floats:
        leaves = self.apply(X)
        return self.tree_.value[leaves]


@dataclass(kw_only=True, eq=False, repr=False)
class CARTRegressor(RegressorMixin, CART):
    """A regression tree, grown by squared error (lesson 02)."""

    criterion: str = "squared_error"
    CRITERIA = criteria.REGRESSION
