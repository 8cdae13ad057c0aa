"""What a tree can ask about, how its questions read, and how a table becomes numbers."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

SHOWN_DIGITS = 5
# What pandas' infer_dtype calls a column's values.
CATEGORY_CONTENT = {"string", "boolean", "categorical"}
NUMBER_CONTENT = {"floating", "integer", "mixed-integer-float", "decimal", "empty"}


@dataclass(frozen=True)
class Feature:
    """One column of a tree's input.

    A `"number"` is compared with a threshold and a `"category"` with a set. An `"answer"` is an
    observer's probability of yes, and holds above one half.
    """

    name: str
    kind: Literal["number", "category", "answer"] = "number"
    categories: tuple[Any, ...] = ()

    def question(
        self, threshold: float, codes: Iterable[int] = (), observed: float = np.nan
    ) -> str:
        if self.kind == "answer":
            return self.name if self.name.endswith("?") else f"{self.name}?"
        if self.kind == "category":
            *others, last = (str(self.categories[code]) for code in codes)
            return f"Is {self.name} {', '.join(others) + ' or ' if others else ''}{last}?"
        if threshold == np.inf:
            return f"Is {self.name} known?"
        return f"Is {self.name} ≤ {format_comparison(observed, threshold)[1]}?"

    def read(self, value: float) -> Any:
        """An encoded value as the table had it, or None where it is missing."""
        if np.isnan(value):
            return None
        return self.categories[int(value)] if self.kind == "category" else float(value)

    def text(self, value: float, threshold: float) -> str:
        """An encoded value as it is shown beside the question with this threshold."""
        if np.isnan(value):
            return "missing"
        if self.kind == "category":
            return str(self.read(value))
        return format_comparison(value, threshold)[0]


def format_number(value: float) -> str:
    """Five significant digits, or more where the whole part needs them."""
    if abs(value) >= 10 ** (SHOWN_DIGITS - 1) and abs(value) < 1e15:
        return f"{value:.1f}".removesuffix(".0")
    return f"{value:.{SHOWN_DIGITS}g}"


def format_comparison(observed: float, threshold: float) -> tuple[str, str]:
    """Both numbers rounded, but never so far that `observed ≤ threshold` reads the wrong way."""
    observed, threshold = float(observed), float(threshold)
    holds = observed <= threshold
    limit = next(t for t in _ever_finer(threshold) if (observed <= float(t)) == holds)
    return next(t for t in _ever_finer(observed) if (float(t) <= float(limit)) == holds), limit


def _ever_finer(value: float) -> Iterator[str]:
    yield (rounded := format_number(value))
    for digits in range(SHOWN_DIGITS + 1, 18):  # 17 digits are exact
        if abs(float(text := f"{value:.{digits}g}") - value) < abs(float(rounded) - value):
            yield text


def default_names(n_columns: int) -> list[str]:
    return [f"x{index}" for index in range(n_columns)]


def describe(X: Any, categorical: Iterable[str | int] | int | None = None) -> tuple[Feature, ...]:
    """The features of a training table.

    A DataFrame's columns of text, booleans or dtype `category` are categories, and so are the
    columns whose names or positions are in `categorical`.
    """
    if not hasattr(X, "columns") and categorical is None:
        return tuple(map(Feature, default_names(np.shape(X)[1])))
    import pandas as pd  # only tables pay for this import

    frame = _as_frame(X)
    names = [str(column) for column in frame.columns]
    if not any(isinstance(column, str) for column in frame.columns):
        names = default_names(len(names))
    if len(set(names)) < len(names):
        raise ValueError(f"Each column needs a name of its own; X has {names}.")
    if isinstance(categorical, str | int):
        categorical = [categorical]
    listed = [] if categorical is None else list(categorical)
    for item in listed:
        if isinstance(item, bool | np.bool_) or item not in [*names, *range(len(names))]:
            raise ValueError(f"categorical_features lists {item!r}, which is no column of X.")

    features = []
    for index, (name, (_, column)) in enumerate(zip(names, frame.items(), strict=True)):
        content = pd.api.types.infer_dtype(column)
        if content in CATEGORY_CONTENT or name in listed or index in listed:
            categories = tuple(pd.Categorical(column).categories.tolist())
            features.append(Feature(name, "category", categories))
        elif content in NUMBER_CONTENT:
            features.append(Feature(name))
        else:
            raise ValueError(
                f"Column {name!r} holds {content} values. Convert it to numbers or to text, "
                "or list it in categorical_features."
            )
    return tuple(features)


def _as_frame(X: Any) -> Any:
    import pandas as pd

    if isinstance(X, pd.DataFrame):
        return X
    if hasattr(X, "columns"):  # another library's table
        return pd.DataFrame({name: np.asarray(X[name]) for name in X.columns})
    return pd.DataFrame(X if isinstance(X, np.ndarray) else np.asarray(X, dtype=object))


def encode(X: Any, features: Sequence[Feature]) -> NDArray[np.floating]:
    """An array or DataFrame as floats: categories by position, and NaN for missing or unseen.

    A DataFrame's columns are matched by name if it has all the features' names.
    """
    names = [feature.name for feature in features]
    if hasattr(X, "columns"):
        X = _columns_in_order(_as_frame(X), names)
    elif not isinstance(X, np.ndarray):
        mixed = any(feature.kind == "category" for feature in features)
        X = np.asarray(X, dtype=object if mixed else None)
    if X.ndim != 2 or X.shape[1] != len(features):
        raise ValueError(
            f"X has shape {X.shape}, but the tree reads rows of {len(features)} columns. "
            "For a single row, pass X[[i]] or X.iloc[[i]]."
        )
    dtypes = X.dtypes if hasattr(X, "columns") else [X.dtype]
    plain = all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in dtypes)
    if plain and all(feature.kind != "category" for feature in features):
        X = np.asarray(X)
        return X if X.dtype in (np.float32, np.float64) else X.astype(np.float64)
    return _encode_columns(X, features)


def _columns_in_order(frame: Any, names: list[str]) -> Any:
    given = [str(column) for column in frame.columns]
    if given == names:
        return frame
    if missing := [name for name in names if name not in given]:
        unnamed = names == default_names(len(names))
        if unnamed or not any(isinstance(column, str) for column in frame.columns):
            return frame
        raise ValueError(f"X lacks the columns {missing}, which the tree was grown with.")
    return frame.iloc[:, [given.index(name) for name in names]]


def _encode_columns(X: Any, features: Sequence[Feature]) -> NDArray[np.float64]:
    import pandas as pd  # only tables pay for this import

    frame = pd.DataFrame(X)
    encoded = np.empty(frame.shape, order="F")
    for index, (feature, (_, column)) in enumerate(zip(features, frame.items(), strict=True)):
        if feature.kind == "category":
            position = {category: code for code, category in enumerate(feature.categories)}
            which, found = pd.factorize(column)  # −1 where missing
            codes = [position.get(category, np.nan) for category in found.tolist()]
            encoded[:, index] = np.array([*codes, np.nan])[which]
            continue
        try:
            encoded[:, index] = column.to_numpy(dtype=np.float64, na_value=np.nan)
        except (TypeError, ValueError) as error:
            raise ValueError(f"Column {feature.name!r} must hold numbers: {error}") from error
    return encoded
