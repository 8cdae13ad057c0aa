"""Checks for the exercises of lesson 02."""

from typing import Any

import numpy as np

from rdtc_lib.exercises.sheet_01 import UNWEIGHTED, gain_of, stump
from rdtc_lib.exercises.trial import Trial, prediction
from rdtc_lib.exercises.values import same


def answers_for(trial: Trial) -> None:
    below = {"j": 1, "s": 2, "missing": False, "yes": {"mean": 10}, "no": {"mean": 20}}
    tree = {"j": 0, "s": 5, "missing": True, "yes": below, "no": {"mean": 30}}
    walk = "Note the answer at each node, and move to that branch until you reach a leaf."
    hole = 'NaN ≤ s is always False. Test with np.isnan, and use the node\'s own "missing".'
    for x, answers, hint in [
        ([3, 4], [True, False], walk),
        ([7, 0], [False], walk),
        ([5, 2], [True, True], "A value equal to the threshold answers yes."),
        ([np.nan, 1], [True, True], hole),
        ([1, np.nan], [True, False], hole),
    ]:
        trial.expect(trial(tree=tree, x=np.array(x, dtype=float)), answers, hint)
    trial.expect(trial(tree={"mean": 10}, x=np.zeros(2)), [], "A lone leaf asks nothing.")


def grow(trial: Trial) -> None:
    rng = np.random.default_rng(0)
    cases: list[Any] = [  # X by columns, y, max_depth, min_rows
        ([[1, 2, 3]], [10, 20, 60], 1, 2),
        ([[1, 2, 3]], [10, 20, 60], 0, 2),
        ([[1, 2, 3]], [10, 20, 60], 2, 2),
        ([[1, 2, 3]], [10, 20, 60], 2, 3),
        ([[1, 1, 2, 3]], [0, 2, 9, 9], 5, 2),
        ([[0, 0, 1, 1], [0, 1, 0, 1]], [0, 4, 4, 0], 2, 2),
        *[(rng.integers(9, size=(2, 9)), rng.integers(20, size=9), d, 3) for d in (2, 3, 9)],
    ]
    for columns, targets, max_depth, min_rows in cases:
        X, y = np.array(columns, dtype=float).T, np.array(targets, dtype=float)
        tree = trial(X=X, y=y, max_depth=max_depth, min_rows=min_rows)
        waiting = [(tree, X, y, 0, "tree")]
        for node, rows, ys, depth, place in waiting:
            best = stump(rows, ys)
            rules = {
                "its depth is max_depth, and the root has depth 0": depth == max_depth,
                "it has fewer than min_rows rows": len(ys) < min_rows,
                "best_question finds nothing to ask": best.n_leaves == 1,
            }
            if node is None:
                trial.fail(f"{place} is None. Does every path through it end in a `return`?")
            if reasons := [rule for rule, applies in rules.items() if applies]:
                leaf = f"{place} = {{'mean': {ys.mean():.5g}}}"
                if "j" in node:
                    trial.fail(f"This node should not ask, since {reasons[0]}.", leaf)
                if not same(node["mean"], ys.mean()):
                    trial.fail("A leaf holds the mean of its own rows. Are yes and no right?", leaf)
                continue
            question = f"{place} asks j = {best.feature[0]}, s = {best.threshold[0]:g}"
            if "j" not in node:
                hint = f"It stops too soon. No rule applies to {len(ys)} rows at depth {depth}."
                trial.fail(hint, question)
            yes = rows[:, node["j"]] <= node["s"]
            if yes.all() or not yes.any() or not same(gain_of(yes, ys), best.gain[0]):
                trial.fail("Find each question from only the rows that reach its node.", question)
            for side, here in ("yes", yes), ("no", ~yes):
                waiting.append((node[side], rows[here], ys[here], depth + 1, f"{place}[{side!r}]"))


def best_categories(trial: Trial) -> None:
    rng = np.random.default_rng(0)
    alone = "You try each category alone against the rest. The best set may hold several."
    cases: list[Any] = [  # a letter for each row's category, y, and one side of a likely slip
        ("abc", [1, 9, 2], {"a": "Line the categories up by their mean target, not by name."}),
        ("abcd", [1, 8, 2, 9], dict.fromkeys("ad", alone)),
        ("aaaabc", [3, 3, 3, 3, 1, 9], {"b": "Line them up by their mean, not by their sum."}),
        ("abcdef", [0, 1, 2, 3, 4, 6], {"f": UNWEIGHTED}),
        ("aaaabbbbc", [0, 0, 0, 0, 5, 5, 5, 5, 11], {"c": "Cost the rows, not the three means."}),
        *[(rng.choice(list("abcde"), 10), rng.integers(20, size=10), {}) for _ in range(3)],
    ]
    for letters, targets, slips in cases:
        categories, y = np.array(list(letters)), np.array(targets, dtype=float)
        yes = np.isin(categories, list(trial(categories=categories, y=y)))
        names, codes = np.unique(categories, return_inverse=True)
        best = stump(codes[:, None], y, categorical_features=[0])
        expected = f"{names[list(best.yes_categories[0])].tolist()}, or any set as good"
        if yes.all() or not yes.any():
            trial.fail("Return the names of some of the categories, but not of all.", expected)
        if not same(gain_of(yes, y), best.gain[0]):
            sides = ["".join(np.unique(categories[side])) for side in (yes, ~yes)]
            hints = [slips[side] for side in sides if side in slips]
            hints.append("Another set has a lower cost. Do you try every cut of the line-up?")
            trial.fail(hints[0], expected)


EXERCISES = {
    "answers_for": answers_for,
    "turned_square": prediction(
        "c",
        a="A question reads one feature. Which way can its cut run in the picture?",
        b="Two cuts make a corner. How well does one corner follow a long diagonal?",
        d="With no stopping rule, when does CART give up on a node that is still mixed?",
    ),
    "grow": grow,
    "best_categories": best_categories,
}
