"""What a tree can ask about, how its questions read, and how a table becomes numbers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

SHOWN_DIGITS = 5


@dataclass(frozen=True)
class Feature:
    """One column of a tree's input.

    A `"number"` is compared with a threshold and a `"category"` with a set. An `"answer"` is an
    observer's probability of yes, and holds above one half.
    """

    name: str
    kind: Literal["number", "category", "answer"] = "number"
    categories: tuple[Any, ...] = ()

    def question(self, threshold: float, codes: Iterable[int] = ()) -> str:
        if self.kind == "answer":
            return self.name if self.name.endswith("?") else f"{self.name}?"
        if self.kind == "category":
            *others, last = (str(self.categories[code]) for code in codes)
            return f"Is {self.name} {', '.join(others) + ' or ' if others else ''}{last}?"
        if threshold == np.inf:
            return f"Is {self.name} known?"
        return f"Is {self.name} ≤ {format_number(threshold)}?"

    def read(self, value: float) -> Any:
        """An encoded value as the table had it, or None where it is missing."""
        if np.isnan(value):
            return None
        return self.categories[int(value)] if self.kind == "category" else float(value)


def format_number(value: float) -> str:
    """Five significant digits, or more where the whole part needs them."""
    if abs(value) >= 10 ** (SHOWN_DIGITS - 1) and abs(value) < 1e15:
        return f"{value:.1f}".removesuffix(".0")
    return f"{value:.{SHOWN_DIGITS}g}"


def encode(X: Any, features: Sequence[Feature]) -> NDArray[np.floating]:
    """An array or DataFrame as floats: categories by position, and NaN for missing or unseen.

    A DataFrame's columns are matched by name if it has all the features' names.
    """
    names = [feature.name for feature in features]
    if hasattr(X, "columns"):
        X = _columns_in_order(X, names)
    elif not isinstance(X, np.ndarray):
        mixed = any(feature.kind == "category" for feature in features)
        X = np.asarray(X, dtype=object if mixed else None)
    if X.ndim != 2 or X.shape[1] != len(features):
        raise ValueError(
            f"X has shape {X.shape}, but the tree reads rows of {len(features)} columns. "
            "For a single row, pass X[[i]] or X.iloc[[i]]."
        )
    if isinstance(X, np.ndarray) and all(feature.kind != "category" for feature in features):
        return X if X.dtype in (np.float32, np.float64) else X.astype(np.float64)
    return _encode_columns(X, features)


def _columns_in_order(frame: Any, names: list[str]) -> Any:
    given = [str(column) for column in frame.columns]
    if given == names:
        return frame
    if missing := [name for name in names if name not in given]:
        unnamed = names == [f"x{index}" for index in range(len(names))]
        if unnamed or not any(isinstance(column, str) for column in frame.columns):
            return frame
        raise ValueError(f"X lacks the columns {missing}, which the tree was grown with.")
    return frame.iloc[:, [given.index(name) for name in names]]


def _encode_columns(X: Any, features: Sequence[Feature]) -> NDArray[np.float64]:
    import pandas as pd  # only tables pay for this import

    frame = pd.DataFrame(X)
    encoded = np.empty(frame.shape, order="F")
    for index, feature in enumerate(features):
        column = frame.iloc[:, index]
        if feature.kind == "category":
            codes = pd.Index(feature.categories, dtype=object).get_indexer(column.astype(object))
            encoded[:, index] = np.where(codes < 0, np.nan, codes)
            continue
        try:
            encoded[:, index] = column.to_numpy(dtype=np.float64, na_value=np.nan)
        except (TypeError, ValueError) as error:
            raise ValueError(f"Column {feature.name!r} must hold numbers: {error}") from error
    return encoded
