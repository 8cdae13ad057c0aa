"""The tree that every model in the course ends as."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rdtc_lib.features import Feature, encode
from rdtc_lib.path import Path, Step
from rdtc_lib.pruning import ROUNDING, collapse_strengths

LEAF = -1

Nodes = NDArray[np.intp]


@dataclass(frozen=True, eq=False, repr=False)
class Tree:
    """A binary tree as arrays with an entry for each node (lesson 02).

    Node 0 is the root and children come after their parents, so nothing here needs recursion.
    """

    features: tuple[Feature, ...]
    classes: NDArray[Any] | None
    """None for regression."""
    feature: Nodes
    """The column that each node asks about. This, `yes` and `no` are LEAF at a leaf."""
    yes: Nodes
    no: Nodes
    threshold: NDArray[np.float64]
    """One half for an observer's answer."""
    missing_yes: NDArray[np.bool_]
    """Whether a missing value, or a category never seen, counts as yes."""
    value: NDArray[np.float64]
    """(nodes, classes) probabilities, or (nodes, 1) mean targets."""
    weight: NDArray[np.float64]
    """The number, or total weight, of the training rows that reach each node."""
    impurity: NDArray[np.float64]
    """The mean cost of those rows: Gini, entropy or squared error, and RDTC's error rate."""
    yes_categories: Mapping[int, tuple[int, ...]] = field(default_factory=dict)
    """For each node that asks about a category, the positions of those that answer yes."""

    @property
    def n_nodes(self) -> int:
        return len(self.feature)

    @property
    def n_leaves(self) -> int:
        return int(self.is_leaf.sum())

    @property
    def depth(self) -> int:
        return int(self.node_depth.max())

    @cached_property
    def is_leaf(self) -> NDArray[np.bool_]:
        return self.feature == LEAF

    @cached_property
    def parent(self) -> Nodes:
        """Each node's parent; the root is its own."""
        parent, inner = np.zeros(self.n_nodes, dtype=np.intp), np.flatnonzero(~self.is_leaf)
        parent[self.yes[inner]] = parent[self.no[inner]] = inner
        return parent

    @cached_property
    def node_depth(self) -> Nodes:
        depth = np.zeros(self.n_nodes, dtype=np.intp)
        for level, nodes in enumerate(self._levels(self.is_leaf)):
            depth[nodes] = level
        return depth

    @cached_property
    def node_prediction(self) -> NDArray[Any]:
        """What each node would predict if it were a leaf."""
        return self.value[:, 0] if self.classes is None else self.classes[self.value.argmax(1)]

    def question(self, node: int, observed: float = np.nan) -> str:
        """A node's question, with enough digits that it reads true for `observed`, if given."""
        feature = self.features[self.feature[node]]
        return feature.question(self.threshold[node], self.yes_categories.get(node, ()), observed)

    def apply(self, X: ArrayLike) -> Nodes:
        """The leaf that each row reaches."""
        return self.leaves(encode(X, self.features))

    def leaves(self, rows: NDArray[np.floating], roots: ArrayLike = (0,)) -> Nodes:
        """The leaf that each encoded row reaches: all rows from one root, then from the next."""
        leaves = np.zeros(len(rows) * np.size(roots), dtype=np.intp)
        for walking, nodes in self.walk(rows, roots):
            leaves[walking if len(walking) < len(leaves) else slice(None)] = nodes
        return leaves

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        return self.node_prediction[self.apply(X)]

    def predict_proba(self, X: ArrayLike) -> NDArray[np.float64]:
        if self.classes is None:
            raise ValueError("A regression tree has no class probabilities; use predict.")
        return self.value[self.apply(X)]

    def explain(self, X: ArrayLike) -> list[Path]:
        """Each row's way from the root to its leaf."""
        rows = encode(X, self.features)
        visited: list[list[int]] = [[] for _ in rows]
        for walking, nodes in self.walk(rows):
            for row, node in zip(walking.tolist(), nodes.tolist(), strict=True):
                visited[row].append(node)
        return [self.path_along(nodes, row) for nodes, row in zip(visited, rows, strict=True)]

    def walk(
        self, rows: NDArray[np.floating], roots: ArrayLike = (0,)
    ) -> Iterator[tuple[Nodes, Nodes]]:
        """For each depth from 0: which encoded rows get that far, and the nodes they are at."""
        nodes = np.repeat(roots, len(rows))
        walking, cells = np.arange(len(nodes)), rows.ravel()
        first_cell = np.tile(np.arange(len(rows)) * rows.shape[1], np.size(roots))
        while len(walking):
            yield walking, nodes
            columns = self.feature.take(nodes)
            if columns.min() == LEAF:
                on = np.flatnonzero(columns != LEAF)
                walking, nodes, columns, first_cell = (
                    walking[on],
                    nodes[on],
                    columns[on],
                    first_cell[on],
                )
            holds = self.holds(nodes, cells.take(first_cell + columns))
            nodes = self._children.take(2 * nodes + holds)

    def holds(self, nodes: Nodes, observed: NDArray[np.floating]) -> NDArray[np.bool_]:
        """Whether each node's question holds for the encoded value beside it."""
        holds = observed <= self.threshold.take(nodes)
        if self._asks_observer is not None:
            holds ^= self._asks_observer[nodes]
        missing = np.isnan(observed)
        if self.yes_categories:
            asks_set, yes_pairs = self._category_lookup
            here = asks_set[nodes] & ~missing
            pairs = observed[here].astype(np.intp) * self.n_nodes + nodes[here]
            holds[here] = np.isin(pairs, yes_pairs)
        if missing.any():
            holds[missing] = self.missing_yes[nodes[missing]]
        return holds

    def path_along(self, nodes: list[int], row: NDArray[np.floating]) -> Path:
        """The path of an encoded row through `nodes`, whether or not its answers lead there."""
        steps = []
        for node, child in pairwise(nodes):
            column, answer = int(self.feature[node]), bool(child == self.yes[node])
            observed = self.features[column].read(row[column])
            confidence = None
            if self.features[column].kind == "answer" and observed is not None:
                confidence = observed if answer else 1 - observed
            question, value = self.question(node, row[column]), self.value[child]
            text = self.features[column].text(row[column], self.threshold[node])
            steps.append(Step(node, column, question, answer, observed, confidence, value, text))
        return Path(tuple(steps), nodes[-1], self.node_prediction.item(nodes[-1]))

    def cut(self, new_leaves: ArrayLike) -> Tree:
        """A copy with the given nodes (numbers, or a mask) as leaves. Nodes keep their order."""
        is_leaf = self.is_leaf.copy()
        if np.size(new_leaves):
            is_leaf[np.asarray(new_leaves)] = True
        kept = np.sort(np.concatenate(list(self._levels(is_leaf))))
        number = np.full(self.n_nodes, LEAF)
        number[kept] = np.arange(len(kept))
        return replace(
            self,
            feature=np.where(is_leaf, LEAF, self.feature)[kept],
            yes=np.where(is_leaf, LEAF, number[self.yes])[kept],
            no=np.where(is_leaf, LEAF, number[self.no])[kept],
            threshold=self.threshold[kept],
            missing_yes=self.missing_yes[kept],
            value=self.value[kept],
            weight=self.weight[kept],
            impurity=self.impurity[kept],
            yes_categories={
                int(number[node]): codes
                for node, codes in self.yes_categories.items()
                if number[node] != LEAF and not is_leaf[node]
            },
        )

    @cached_property
    def cost(self) -> NDArray[np.float64]:
        """Each node's share of the training cost, were it a leaf."""
        return self.impurity * self.weight / self.weight[0]

    @cached_property
    def gain(self) -> NDArray[np.float64]:
        """The cost that each node's question removes; 0 at a leaf."""
        return np.where(self.is_leaf, 0, self.cost - self.cost[self.yes] - self.cost[self.no])

    @cached_property
    def feature_gains(self) -> NDArray[np.float64]:
        """The cost that the questions about each feature remove between them (lesson 04)."""
        gains, inner = np.zeros(len(self.features)), ~self.is_leaf
        np.add.at(gains, self.feature[inner], np.maximum(self.gain[inner], 0))
        return gains

    def totals(self, leaves: Nodes, amounts: NDArray[np.float64]) -> NDArray[np.float64]:
        """Each node's sum of `amounts` over the rows that pass through it, given their leaves."""
        totals = np.bincount(leaves, amounts, minlength=self.n_nodes).astype(np.float64)
        for node in np.flatnonzero(~self.is_leaf)[::-1]:
            totals[node] = totals[self.yes[node]] + totals[self.no[node]]
        return totals

    @cached_property
    def collapse_strength(self) -> NDArray[np.float64]:
        """The pruning strength at which each node's question goes; 0 at a leaf."""
        return collapse_strengths(self.yes, self.no, self.cost)

    def prune(self, strength: float) -> Tree:
        """The smallest subtree that minimises cost + strength × leaves (lesson 03)."""
        return self.cut(self.collapse_strength <= strength * (1 + ROUNDING))

    def pruning_path(self) -> tuple[NDArray[np.float64], NDArray[np.float64], Nodes]:
        """The strengths at which the pruned tree changes, and its cost and leaves from each on."""
        inner = np.flatnonzero(~self.is_leaf)
        strengths, stage = np.unique(
            np.append(self.collapse_strength[inner], 0), return_inverse=True
        )
        lost = np.bincount(stage[:-1], self.gain[inner], minlength=len(strengths)).cumsum()
        removed = np.bincount(stage[:-1], minlength=len(strengths)).cumsum()
        return strengths, self.cost[self.is_leaf].sum() + lost, self.n_leaves - removed

    def to_svg(self, **options: Any) -> str:
        """A picture of the tree. `rdtc_lib.show.svg.draw_tree` lists the options."""
        from rdtc_lib.show.svg import draw_tree

        return draw_tree(self, **options)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the tree as JSON."""
        from rdtc_lib.tree_file import save_tree

        save_tree(self, path)

    @staticmethod
    def load(path: str | os.PathLike[str]) -> Tree:
        from rdtc_lib.tree_file import load_tree

        return load_tree(path)

    @staticmethod
    def from_sklearn(
        fitted: Any, feature_names: Sequence[str] | None = None, classes: ArrayLike | None = None
    ) -> Tree:
        """A fitted scikit-learn tree, with the same node numbers and every row in the same leaf.

        A member of a forest knows neither the names nor the labels: pass the forest's.
        """
        from rdtc_lib.sklearn_trees import convert

        return convert(fitted, feature_names, classes)

    def __repr__(self) -> str:
        return f"Tree(nodes={self.n_nodes}, leaves={self.n_leaves}, depth={self.depth})"

    def _levels(self, is_leaf: NDArray[np.bool_]) -> Iterator[Nodes]:
        nodes = np.zeros(1, dtype=np.intp)
        while len(nodes):
            yield nodes
            inner = nodes[~is_leaf[nodes]]
            nodes = np.concatenate([self.yes[inner], self.no[inner]])

    @cached_property
    def _children(self) -> Nodes:
        """Entry 2 × node + answer is the next node: one look-up in place of three."""
        return np.column_stack([self.no, self.yes]).ravel()

    @cached_property
    def _asks_observer(self) -> NDArray[np.bool_] | None:
        is_answer = np.array([feature.kind == "answer" for feature in self.features])
        return is_answer[self.feature] if is_answer.any() else None

    @cached_property
    def _category_lookup(self) -> tuple[NDArray[np.bool_], Nodes]:
        """Which nodes ask about a category, and every (category, node) that is a yes, as a key."""
        asks_set = np.zeros(self.n_nodes, dtype=bool)
        asks_set[list(self.yes_categories)] = True
        sets = self.yes_categories.items()
        return asks_set, np.array([c * self.n_nodes + node for node, codes in sets for c in codes])
