"""The nodes at one depth of a growing tree, and the sums that their rows give (lesson 02)."""

from dataclasses import dataclass, replace

import numpy as np

from rdtc_lib.classic.criteria import Criterion
from rdtc_lib.classic.segments import GRID, Bools, Floats, Ints, Segments, on_grid, sort_with_order

FEW_CLASSES = 5


@dataclass
class Level:
    """The arrays have an entry for each row, with the rows of one node side by side."""

    nodes: Segments
    rows: Ints
    share: Floats
    """The row's part of its node's weight: a small node is as precise as a large one."""
    label: Ints
    amount: Floats
    """What the row adds to the sum Sₖ of its label. In regression every label is 0."""
    n_labels: int
    criterion: Criterion
    min_samples_leaf: int

    def __post_init__(self) -> None:
        self.share, self.amount = np.maximum(on_grid(self.share), GRID), on_grid(self.amount)

    def keep(self, kept: Bools) -> "Level":
        """The same level with some of its nodes."""
        at = self.nodes.spread(kept)
        arrays = {name: getattr(self, name)[at] for name in ("rows", "share", "label", "amount")}
        return replace(self, nodes=Segments(self.nodes.sizes[kept]), **arrays)

    def terms(self, order: Ints) -> tuple[Floats, Floats]:
        """Σₖ term(Sₖ) to the left and to the right of every cut, for rows in the given orders."""
        if self.n_labels > FEW_CLASSES:
            return self._terms_by_updates(order)
        left, right = np.zeros(order.shape), np.zeros(order.shape)
        for label in range(self.n_labels):
            before, after = self.nodes.sides((self.amount * (self.label == label)).take(order))
            left += self.criterion.term(before)
            right += self.criterion.term(after)
        return left, right

    def _terms_by_updates(self, order: Ints) -> tuple[Floats, Floats]:
        """The same with no loop over classes: a row that crosses the cut changes only its own."""
        group = self.nodes.index * self.n_labels + self.label
        groups, by_group = sort_with_order(group.take(order))
        by_group += np.arange(len(order))[:, None] * order.shape[1]
        amount = self.amount.take(order.take(by_group))
        sizes = np.diff(np.flatnonzero(np.diff(groups[0], prepend=-1, append=-1)))
        before, after = Segments(sizes).sides(amount.copy())

        def change(low: Floats) -> Floats:
            term, changes = self.criterion.term, np.empty(order.size)
            changes[by_group] = on_grid(term(low + amount)) - on_grid(term(low))
            return changes.reshape(order.shape)

        return self.nodes.sides(change(before - amount))[0], self.nodes.sides(change(after))[1]
