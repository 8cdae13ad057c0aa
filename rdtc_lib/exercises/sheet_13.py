"""Checks for the exercises of lesson 13."""

from itertools import combinations
from typing import Any

import numpy as np

from rdtc_lib.exercises.trial import Trial, prediction
from rdtc_lib.exercises.values import bits


def balanced_accuracy(trial: Trial) -> None:
    slips = {
        0.9: "That is the plain accuracy. Score each class first, and then average.",
        17 / 18: "You divided by the columns, which are the guesses. A class's photos are a row.",
    }
    empty = "Leave a class with no test photos out of the average."
    cases: list[Any] = [
        ([[8, 0], [1, 1]], 0.75, slips),
        (
            [[5, 0], [5, 0]],
            0.5,
            {1: "A class that is never named still counts, with a share of 0."},
        ),
        ([[3, 1, 0], [0, 0, 0], [1, 0, 1]], 0.625, {np.nan: empty, 1.25 / 3: empty}),
    ]
    for confusion, score, slips in cases:
        hint = "Divide each diagonal entry by the sum of its row, and average those shares."
        trial.expect(trial(confusion=np.array(confusion)), score, hint, *slips.items())


def hold_out_groups(trial: Trial) -> None:
    for names, share in ("abcdabcd", 0.5), ("aaaaabaacdeffagh", 0.25):
        groups, splits = np.array(list(names)), set()
        for seed in range(12):
            held, again = (np.array(trial(groups=groups, share=share, seed=seed)) for _ in range(2))
            if held.shape != groups.shape or not np.isin(held, (0, 1)).all():
                trial.fail("Return True or False for each row, and not row numbers or names.")
            if (held != again).any():
                trial.fail("The same seed gave two different splits. Make a generator from it.")
            if both := set(groups[held == 1].tolist()) & set(groups[held == 0].tolist()):
                trial.fail(f"Group {min(both)!r} has rows on both sides.")
            if held.mean() < share:
                trial.fail("Too few rows are held out. The share is of the rows, not the groups.")
            largest = np.unique(groups[held == 1], return_counts=True)[1].max()
            if held.sum() - largest >= share * len(groups):
                trial.fail("Too many rows are held out. Stop as soon as the share is reached.")
            splits.add(tuple(held))
        if len(splits) == 1:
            trial.fail("Twelve seeds all gave this split. Take the groups in a random order.")


def shortest_sheet(trial: Trial) -> None:
    for rows, margin, fewest in [
        ("10 11", 1, 1),
        ("10 01", 2, 2),
        ("0000 0111 1011 1100", 1, 2),
        ("0000 0111 1011 1100", 2, 3),
        ("0000 0111 1011 1100", 3, 0),
        ("11001 10001 10000 00111 00101 00011", 1, 4),
        ("10000 11001 00010 00111", 1, 2),
    ]:
        guide = bits(rows)
        kept = list(trial(A=guide, margin=margin))
        if len(set(kept)) < len(kept) or not set(kept) <= set(range(guide.shape[1])):
            trial.fail("Return the numbers of columns, each at most once.")
        if not fewest:
            trial.expect(kept, [], "Even the whole sheet falls short here.")
            continue
        for a, b in combinations(range(len(guide)), 2):
            if (apart := sum(guide[a, k] != guide[b, k] for k in kept)) < margin:
                trial.fail(f"Classes {a} and {b} differ in {apart} of those, and need {margin}.")
        if len(kept) > fewest:
            hint = "Fewer will do. Choosing one column at a time can miss them: try every set."
            trial.fail(hint, f"a list of {fewest}")


EXERCISES = {
    "balanced_accuracy": balanced_accuracy,
    "bursts": prediction(
        "c",
        a="That is its accuracy on new scenes. Are the test shots from new scenes?",
        b="How likely is it that none of a test shot's nine twins is among the training shots?",
        d="A full tree does learn its shots by heart. Could that pay, with these test shots?",
    ),
    "hold_out_groups": hold_out_groups,
    "shortest_sheet": shortest_sheet,
}
