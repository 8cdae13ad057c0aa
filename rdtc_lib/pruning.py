"""Cost-complexity pruning (Breiman et al., 1984), for CART and RDTC alike. Lesson 03."""

import heapq

import numpy as np
from numpy.typing import NDArray

ROUNDING = 1e-9  # strengths that differ by a smaller fraction than this are one strength


def collapse_strengths(
    yes: NDArray[np.intp], no: NDArray[np.intp], cost: NDArray[np.float64]
) -> NDArray[np.float64]:
    """For each node, the price of a leaf at which its question is no longer worth asking.

    A question is worth its gain per added leaf. A weak question may lead to strong ones, which
    cannot be kept without it, so from the leaves up each node pools its gain with the groups
    below it for as long as that raises the mean. A group is then cut as one.
    """
    inner = np.flatnonzero(yes >= 0)[::-1].tolist()
    left, right, costs = yes.tolist(), no.tolist(), cost.tolist()
    strength = [0.0] * len(costs)
    groups: dict[int, list[tuple[float, int]]] = {}  # heaps of (−gain per leaf, leaves)
    for node in inner:
        smaller, below = sorted([groups.pop(left[node], []), groups.pop(right[node], [])], key=len)
        for group in smaller:
            heapq.heappush(below, group)
        gain, leaves = costs[node] - costs[left[node]] - costs[right[node]], 1
        while below and -below[0][0] > gain / leaves:
            negated_mean, added = heapq.heappop(below)
            gain, leaves = gain - negated_mean * added, leaves + added
        heapq.heappush(below, (-gain / leaves, leaves))
        groups[node] = below
        strength[node] = gain / leaves if gain > 1e-13 * costs[node] else 0.0  # else only rounding
    for node in reversed(inner):  # a question goes no later than the one above it
        for child in (left[node], right[node]):
            strength[child] = min(strength[child], strength[node])
    distinct = np.unique(strength)
    distinct = distinct[np.diff(distinct, prepend=-1) > ROUNDING * distinct]
    return distinct[np.searchsorted(distinct, strength, side="right") - 1]
