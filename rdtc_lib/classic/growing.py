"""Growing a tree greedily, one depth at a time (lesson 02)."""

from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rdtc_lib.classic.categories import best_sets
from rdtc_lib.classic.criteria import Criterion
from rdtc_lib.classic.level import Level
from rdtc_lib.classic.segments import UNIT, Bools, Floats, Ints, Segments, in_units, sort_with_order
from rdtc_lib.classic.splits import TIE, best_thresholds
from rdtc_lib.classic.table import Table
from rdtc_lib.tree import LEAF, Tree


@dataclass(frozen=True)
class Grower:
    """The data and settings of one tree. `y` holds targets, or positions in `classes`."""

    table: Table
    y: NDArray[Any]
    weight: Floats
    classes: NDArray[Any] | None
    criterion: Criterion
    max_depth: float
    min_samples_split: int
    min_samples_leaf: int
    min_impurity_split: float
    min_impurity_decrease: float
    max_features: int | None
    rng: np.random.Generator

    def grow(self) -> Tree:
        """Split every node that no stopping rule holds back, then their children (lesson 02)."""
        rows = np.flatnonzero(self.weight)
        nodes, n_nodes, total = Segments(np.array([len(rows)])), 0, self.weight.sum()
        levels: list[tuple] = []
        yes_categories: dict[int, tuple[int, ...]] = {}
        for depth in count():
            level, weight, value, impurity = self.summarise(rows, nodes)
            too_deep = depth >= self.max_depth
            pure_enough = impurity <= self.min_impurity_split
            few_rows = nodes.sizes < max(self.min_samples_split, 2 * self.min_samples_leaf)
            cost, column, answer = self.search(level, ~(too_deep | pure_enough | few_rows))
            splits = cost < np.inf
            # Squared error is searched in units of the node's variance.
            left_over = np.where(splits, cost, 0) * (impurity if self.classes is None else 1)
            gain = np.maximum(impurity * (1 + TIE) - left_over, 0) * weight / total
            small_gain = gain < self.min_impurity_decrease
            splits &= ~small_gain

            column = np.where(splits, column, LEAF)
            threshold, missing_yes, sets = self.questions(level, column, answer)
            yes_categories |= {n_nodes + node: codes for node, codes in sets.items()}
            levels.append((column, threshold, missing_yes, value, weight, impurity))
            n_nodes += len(nodes)
            if not splits.any():
                break
            child = 2 * nodes.spread(splits.cumsum() - 1) + ~answer  # yes, then no
            child, order = sort_with_order(child[nodes.spread(splits)])
            rows, nodes = rows[nodes.spread(splits)][order], Segments(np.bincount(child))
        return self.assemble(levels, yes_categories)

    def assemble(self, levels: list[tuple], yes_categories: dict[int, tuple[int, ...]]) -> Tree:
        """Number the nodes depth by depth: the i-th question leads to nodes 2i − 1 and 2i."""
        feature, *arrays = map(np.concatenate, zip(*levels, strict=True))
        no = np.where(feature == LEAF, LEAF, 2 * (feature != LEAF).cumsum())
        yes = np.maximum(no - 1, LEAF)
        fields: list[Any] = [feature, yes, no, *arrays, yes_categories]
        return Tree(self.table.features, self.classes, *fields)

    def summarise(self, rows: Ints, nodes: Segments) -> tuple[Level, Floats, Floats, Floats]:
        """The level to search, and each node's weight, prediction and impurity."""
        y, row_weight = self.y[rows], self.weight[rows]
        weight = nodes.sum(row_weight)
        share = row_weight / nodes.spread(weight)
        units = np.maximum(in_units(share), 1)
        if self.classes is None:
            first = y[nodes.starts]
            y = y - nodes.spread(first)  # so that a huge offset costs no precision
            mean = nodes.sum(share * y)
            y -= nodes.spread(mean)
            value, impurity = (first + mean)[:, None], nodes.sum(share * y**2)
            label = np.zeros_like(rows)
            amount = in_units(share * y / nodes.spread(np.sqrt(np.where(impurity, impurity, 1))))
        else:
            value = np.zeros((len(nodes), len(self.classes)))
            np.add.at(value.ravel(), nodes.index * len(self.classes) + y, row_weight)
            value /= value.sum(axis=1, keepdims=True)
            terms = self.criterion.term(value).sum(axis=1)
            impurity, label, amount = self.criterion.cost(np.ones(len(nodes)), terms), y, units
        settings = value.shape[1], self.criterion, self.min_samples_leaf
        return Level(nodes, rows, units, label, amount, *settings), weight, value, impurity

    def search(self, level: Level, wanted: Bools) -> tuple[Floats, Ints, Bools]:
        """The wanted nodes' best splits, each among `max_features` random columns (lesson 04)."""
        n_nodes, n_columns = len(level.nodes), len(self.table.features)
        cost, column = np.full(n_nodes, np.inf), np.zeros(n_nodes, dtype=np.intp)
        answer = np.zeros(len(level.rows), dtype=bool)
        columns = np.arange(n_columns)[:, None].repeat(n_nodes, axis=1)
        if self.max_features is not None:
            self.rng.permuted(columns, axis=0, out=columns)
        step = self.max_features or n_columns
        for start in range(0, n_columns, step):  # a node draws again if its columns offer no split
            if not (pending := wanted & (cost == np.inf)).any():
                break
            found = self.best_splits(level.keep(pending), columns[start : start + step, pending])
            cost[pending], column[pending], answer[level.nodes.spread(pending)] = found
        return cost, column, answer

    def best_splits(self, level: Level, columns: Ints) -> tuple[Floats, Ints, Bools]:
        """The best threshold, or a set of categories where one costs less."""
        cost, column, answer = best_thresholds(level, self.table, columns)
        for index in set(columns[self.table.is_category[columns]].tolist()):
            set_cost, in_set = best_sets(level, self.table.X[level.rows, index])
            better = (set_cost < cost - TIE) & (columns == index).any(axis=0)
            cost[better], column[better] = set_cost[better], index
            answer = np.where(level.nodes.spread(better), in_set, answer)
        return cost, column, answer

    def questions(self, level: Level, column: Ints, answer: Bools) -> tuple[Floats, Bools, dict]:
        """The thresholds, sides for missing values and category sets that give these answers."""
        nodes, splits = level.nodes, column != LEAF
        if not splits.any():
            return np.zeros(len(nodes)), splits, {}
        x = self.table.X[level.rows, nodes.spread(column)].astype(np.float64)
        below = nodes.reduce(np.fmax, np.where(answer, x, np.nan))
        above = nodes.reduce(np.fmin, np.where(answer, np.nan, x))
        middle = below / 2 + above / 2
        threshold = np.where((below <= middle) & (middle < above), middle, below)
        threshold[np.isnan(above)] = np.inf  # only missing values say no

        # A node that saw no missing value sends them where most of its rows went.
        missing, vote = np.isnan(x), np.where(answer, level.share, -level.share)
        missing_votes = nodes.sum(vote * missing)
        missing_yes = np.where(missing_votes == 0, nodes.sum(vote) > TIE / UNIT, missing_votes > 0)

        asks_set = splits & self.table.is_category[column]
        listed = nodes.spread(asks_set) & answer & ~missing
        sets: dict[int, tuple[int, ...]] = {}
        pairs = zip(nodes.index[listed].tolist(), x[listed].tolist(), strict=True)
        for node, code in sorted(set(pairs)):
            sets[node] = (*sets.get(node, ()), int(code))
        return np.where(splits & ~asks_set, threshold, 0), missing_yes & splits, sets
