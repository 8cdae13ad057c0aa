"""Copying, comparing and showing values, be they lists, arrays or tensors."""

from copy import deepcopy
from math import isclose, isnan
from typing import Any

import numpy as np
from numpy.typing import NDArray


def bits(rows: str) -> NDArray[np.bool_]:
    """A table of yeses and noes, from rows written like "110 011"."""
    return np.array([list(row) for row in rows.split()]) == "1"


def copied(value: Any) -> Any:
    """A tensor is cloned, so that its gradient still reaches the original."""
    if type(value) in (list, tuple):
        return type(value)(map(copied, value))
    return value.clone() if hasattr(value, "grad_fn") else deepcopy(value)


def plain(value: Any, digits: int = 17) -> Any:
    """The same value in Python's own lists, dicts and numbers."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, dict):
        return {key: plain(item, digits) for key, item in value.items()}
    if isinstance(value, list | tuple | range | set):
        return [plain(item, digits) for item in value]
    return float(f"{value:.{digits}g}") if isinstance(value, float) else value


def same(a: Any, b: Any) -> bool:
    """Equal in shape, and in value up to the rounding of 32-bit numbers."""
    a, b = plain(a), plain(b)
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(same(a[key], b[key]) for key in a)
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(same, a, b))
    if isinstance(a, int | float) and isinstance(b, int | float):
        return isclose(a, b, rel_tol=1e-4, abs_tol=1e-6) or (isnan(a) and isnan(b))
    return type(a) is type(b) and a == b
