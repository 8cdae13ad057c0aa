"""Checks for the exercises of lesson 01."""

from typing import Any

import numpy as np

from rdtc_lib import CARTRegressor, Tree
from rdtc_lib.exercises.trial import Trial, prediction
from rdtc_lib.exercises.values import same

UNWEIGHTED = (
    "You gave the two sides an equal say, so a tiny pure side looks far too good. "
    "Weight each side's impurity by its share of the rows."
)


def stump(X: Any, y: Any, **settings: Any) -> Tree:
    return CARTRegressor(max_depth=1, **settings).fit(X, y).tree_


def gain_of(yes: Any, y: Any) -> float:
    """The gain of one split: a stump that is offered only these answers has no other choice."""
    return stump(yes[:, None].astype(float), y).gain[0]


def entropy_of_counts(trial: Trial) -> None:
    cases = [([2, 1, 1], 1.5), ([5], 0), ([3, 0, 3], 1), ([1, 3], 0.811278), ([2] * 8, 3)]
    for counts, bits in cases:
        trial.expect(
            trial(counts=np.array(counts)),
            bits,
            "Divide the counts by their total first. Each share p then adds p × log₂(1 / p).",
            (bits * np.log(2), "That is the natural logarithm. Bits need np.log2."),
            (-bits, "The sign is wrong: log₂(1 / p) is minus log₂(p)."),
            (np.nan, "A class with no rows gave 0 × infinity. Leave such classes out."),
        )


def gini_gain(trial: Trial) -> None:
    cases = [  # the counts on each side, the gain, the cost, and the gain by a plain average
        ([2, 0], [0, 2], 1 / 2, 0, 1 / 2),
        ([1, 0], [1, 2], 1 / 6, 1 / 3, 5 / 18),
        ([1, 1], [3, 3], 0, 1 / 2, 0),
        ([4, 0, 0], [0, 1, 1], 1 / 3, 1 / 6, 1 / 4),
        ([3, 1], [1, 0], 0.02, 0.3, 0.1325),
    ]
    for yes, no, gain, cost, unweighted in cases:
        trial.expect(
            trial(yes_counts=np.array(yes), no_counts=np.array(no)),
            gain,
            "The group before the split has the counts of both sides added together. "
            "Take its Gini impurity, and subtract the cost.",
            (unweighted, UNWEIGHTED),
            (cost, "That is the cost. The gain is the impurity before the split, minus the cost."),
            (-gain, "The sign is wrong: the gain is before minus after."),
        )


def best_split(trial: Trial) -> None:
    rng = np.random.default_rng(0)
    one_feature = "Another feature does better. Keep the best over all the columns."
    cases: list[Any] = [  # X by columns, y, min_rows, and the (j, s) of a likely slip with its hint
        ([[1, 2, 3, 4]], [10, 10, 30, 30], 1, {}),
        ([[1, 2, 3, 4, 5, 6]], [0, 2, 0, 4, 2, 6], 1, {(0, 5): UNWEIGHTED}),
        ([[1, 2, 3, 4], [5, 7, 6, 8]], [0, 9, 1, 8], 1, {(0, 1): one_feature}),
        ([[1, 2, 3, 4, 5]], [0, 1, 4, 5, 20], 2, {}),
        ([[1, 2, 3, 4, 5]], [20, 5, 4, 1, 0], 2, {}),
        ([[7, 7, 7, 7, 7], [1, 1, 2, 2, 3]], [0, 9, 9, 9, 4], 1, {}),
        *[(rng.integers(9, size=(3, 8)), rng.integers(20, size=8), k, {}) for k in (1, 2, 3)],
    ]
    for columns, targets, min_rows, slips in cases:
        X, y = np.array(columns, dtype=float).T, np.array(targets, dtype=float)
        j, s = map(float, trial(X=X, y=y, min_rows=min_rows))
        best = stump(X, y, min_samples_leaf=min_rows)
        expected = f"[{best.feature[0]}, {best.threshold[0]:g}], or any question as good"
        if j not in range(X.shape[1]):
            trial.fail("Return the column's number first, and then the threshold.", expected)
        yes = X[:, int(j)] <= s
        if min(yes.sum(), (~yes).sum()) < min_rows:
            trial.fail("That leaves fewer than min_rows rows on one side. Test both.", expected)
        if not same(gain_of(yes, y), best.gain[0]):
            hints = [h for (k, t), h in slips.items() if same(yes, X[:, k] <= t)]
            if same(gain_of(X[:, int(j)] < s, y), best.gain[0]):
                hints.append("A row whose value equals s answers yes. Try the middle of each gap.")
            hints.append("Another allowed question has a lower cost. Do you try every gap?")
            trial.fail(hints[0], expected)


EXERCISES = {
    "entropy_of_counts": entropy_of_counts,
    "gini_gain": gini_gain,
    "new_currency": prediction(
        "c",
        a="The impurity is measured in the target's units, squared. Did those stay the same?",
        b="Each distance from the mean doubles. What does the impurity do to those distances?",
        d="Every question's cost changes in the same way. Can that alter which is lowest?",
    ),
    "best_split": best_split,
}
