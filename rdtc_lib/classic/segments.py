"""Arithmetic on many nodes at once, so that Python loops over depths and not over nodes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats, Ints, Bools = NDArray[np.float64], NDArray[np.intp], NDArray[np.bool_]

GRID = 2.0**-50


def on_grid(values: Floats) -> Floats:
    """Round to multiples of GRID, whose sums are exact in any order while they stay under 8."""
    return np.rint(values * (1 / GRID)) * GRID


def sort_with_order(keys: Ints) -> tuple[Ints, Ints]:
    """Each line of `keys` sorted, and its stable argsort."""
    bits = keys.shape[-1].bit_length()
    if int(keys.max()).bit_length() + bits > 63:
        return np.sort(keys), np.argsort(keys, kind="stable")
    # NumPy sorts several times faster than it argsorts, so positions ride along in the low bits.
    packed = keys << bits
    packed |= np.arange(keys.shape[-1])
    packed.sort()
    return packed >> bits, packed & (1 << bits) - 1


class Segments:
    """Runs of the given sizes, end to end along an array's last axis: one for each node's rows."""

    def __init__(self, sizes: Ints) -> None:
        self.sizes = sizes
        self.starts = sizes.cumsum() - sizes
        self.index = self.spread(np.arange(len(sizes)))

    def __len__(self) -> int:
        return len(self.sizes)

    def spread(self, values: NDArray[Any]) -> NDArray[Any]:
        """Each segment's value, at every one of its positions."""
        return values.repeat(self.sizes, axis=-1)

    def reduce(self, operation: np.ufunc, values: NDArray[Any]) -> NDArray[Any]:
        return operation.reduceat(values, self.starts, axis=-1)

    def sum(self, values: NDArray[Any]) -> NDArray[Any]:
        return self.reduce(np.add, values)

    def sides(self, values: Floats) -> tuple[Floats, Floats]:
        """Within each segment, the sums up to and including each position, and after it.

        Every line of `values` must have the same totals. It is overwritten. With values
        `on_grid`, no rounding error passes from one segment to the next.
        """
        totals = self.sum(values[0])
        values[:, self.starts[1:]] -= totals[:-1]  # takes the running sum back to zero
        left = values.cumsum(axis=1, out=values)
        return left, self.spread(totals) - left
