"""Sending rows down many trees at once, which spares an ensemble a loop over trees and depths."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rdtc_lib.classic.segments import Floats, Segments
from rdtc_lib.tree import Tree

BLOCK = 2**15  # rows and nodes, over all the trees that go together


def values_in_each(trees: Sequence[Tree], rows: NDArray[np.floating]) -> Iterator[Floats]:
    """For each tree, the values of the leaves that the encoded rows reach."""
    rows = np.ascontiguousarray(rows)
    step = max(1, BLOCK // (len(rows) + trees[0].n_nodes))
    for start in range(0, len(trees), step):
        group = trees[start : start + step]
        nodes = Segments(np.array([tree.n_nodes for tree in group]))
        joined = group[0] if len(group) == 1 else _joined(group, nodes)
        leaves = joined.leaves(rows, nodes.starts).reshape(len(group), -1) - nodes.starts[:, None]
        yield from (tree.value.take(at, axis=0) for tree, at in zip(group, leaves, strict=True))


def _joined(trees: Sequence[Tree], nodes: Segments) -> Tree:
    """The trees' questions end to end: a `Tree` with many roots, fit only for walking."""
    names = "feature", "yes", "no", "threshold", "missing_yes"
    arrays: dict[str, Any] = {
        name: np.concatenate([getattr(tree, name) for tree in trees]) for name in names
    }
    arrays["yes"] += nodes.spread(nodes.starts)
    arrays["no"] += nodes.spread(nodes.starts)
    sets = {
        root + node: codes
        for root, tree in zip(nodes.starts.tolist(), trees, strict=True)
        for node, codes in tree.yes_categories.items()
    }
    return replace(trees[0], **arrays, yes_categories=sets)
