"""Checks for the exercises of lesson 03."""

from itertools import pairwise
from typing import Any

import numpy as np

from rdtc_lib import CARTRegressor, Tree
from rdtc_lib.exercises.trial import Trial, prediction


def node(cost: float, *branches: Any) -> dict[str, Any]:
    return {"cost": cost, **dict(zip(("yes", "no"), branches, strict=False))}


def nested(tree: Tree, at: int = 0) -> dict[str, Any]:
    children = [] if tree.is_leaf[at] else [tree.yes[at], tree.no[at]]
    return node(float(tree.cost[at]), *(nested(tree, child) for child in children))


def grown_trees() -> list[Tree]:
    targets = np.random.default_rng(0).integers(20, size=(3, 7))
    return [CARTRegressor().fit(np.arange(7)[:, None], y).tree_ for y in targets]


STUMP = node(10, node(2), node(4))
LOPSIDED = node(10, node(6, node(3), node(2)), node(1))
CHESSBOARD = node(12, node(6, node(0), node(0)), node(6, node(0), node(0)))


def simplest_good_alpha(trial: Trial) -> None:
    hint = "Find the best mean, take off that row's standard error, and see which means reach it."
    trial.expect(
        trial(
            alphas=np.array([0.01, 0.02, 0.03, 0.04, 0.05]),
            scores=np.array([[82.0, 82], [80, 90], [83, 83], [81, 81], [79, 79]]),
        ),
        0.04,
        hint,
        (0.01, "That is the smallest good α. A larger α gives a simpler tree."),
        (0.02, "That is the best α. Others are within the best row's standard error of it."),
        (0.03, "Your standard error is too small. Use ddof=1, and divide by √(number of folds)."),
        (0.05, "Your margin is too wide. Divide the standard deviation by √(number of folds)."),
        (3, "That is the position. Return the α itself."),
    )
    for scores, alpha in [
        ([[70, 70, 70, 90], [60, 60, 60, 60], [71, 71, 71, 71]], 0.3),
        ([[70, 70, 70, 90], [72, 72, 72, 72], [40, 98, 40, 98]], 0.2),
        ([[60, 62, 61], [80, 80, 80], [79, 79, 79]], 0.2),
    ]:
        got = trial(alphas=np.array([0.1, 0.2, 0.3]), scores=np.array(scores, dtype=float))
        trial.expect(got, alpha, hint)


def pruned(trial: Trial) -> None:
    hint = "Compare the node as a leaf, cost + α, with the totals of its two pruned branches."
    hasty = "The root's question gains nothing alone. Judge it with everything below it."
    unpruned = "Prune the two branches first, and only then decide about the node above them."
    timid = "A whole branch can go at once. It pays α for each of its leaves."
    cases: list[Any] = [  # a tree, α, the pruned tree, and the results of likely slips
        (STUMP, 3, STUMP, [(node(10), "A node that becomes a leaf pays α too.")]),
        (STUMP, 5, node(10), [(STUMP, "Two leaves pay α twice, and one leaf pays it once.")]),
        (LOPSIDED, 2.5, node(10, node(6), node(1)), [(node(10), unpruned)]),
        (CHESSBOARD, 3, CHESSBOARD, [(node(12), hasty)]),
        (CHESSBOARD, 5, node(12), [(CHESSBOARD, timid)]),
    ]
    for full in grown_trees():
        alphas = [(low + high) / 2 for low, high in pairwise(full.pruning_path()[0])]
        cases += [(nested(full), alpha, nested(full.prune(alpha)), []) for alpha in alphas]
    for tree, alpha, expected, slips in cases:
        trial.expect(trial(tree=tree, alpha=alpha), expected, hint, *slips)


def weakest_link(trial: Trial) -> None:
    hint = "For each question, divide the cost that its whole branch saves by the leaves it adds."
    alone = "That is one question's own gain. Compare its node with all the leaves below it."
    cases: list[Any] = [
        (STUMP, 4, [(2, "A branch with two leaves adds only one: the node would be a leaf too.")]),
        (LOPSIDED, 1, [(2, "That is the root's strength. A question below it goes sooner.")]),
        (CHESSBOARD, 4, [(0, alone), (6, "The root may go first, and take all its branch along.")]),
        *[(nested(t), t.collapse_strength[~t.is_leaf].min(), []) for t in grown_trees()],
    ]
    for tree, strength, slips in cases:
        trial.expect(trial(tree=tree), strength, hint, *slips)


EXERCISES = {
    "simplest_good_alpha": simplest_good_alpha,
    "lucky_winner": prediction(
        "b",
        a="A typical tree scores about 50% on the 40 rows. Is the best of 100 typical?",
        c="The labels are coin tosses. What could any tree know about a fresh row?",
        d="The winner was picked for its score on the 40 rows. Which way does that push it?",
    ),
    "pruned": pruned,
    "weakest_link": weakest_link,
}
