"""Checks for the exercises of lesson 10."""

from typing import Any

import numpy as np

from rdtc_lib.exercises.trial import Trial, prediction
from rdtc_lib.exercises.values import bits


def agreement_by_side(trial: Trial) -> None:
    slips = {
        (0.75, 0.5): "Count only the questions that were asked.",
        (0.6, 1): "Group the cases by what the guide says, and not by what the observer says.",
        (0.5, 1): "The agreement on yes comes first.",
        (1, 0.75): "A question that was not asked is no case at all, on either side.",
    }
    cases: list[Any] = [
        ("1010 0111", "1001 0011", "1110 1111", (1, 0.5), slips),
        ("000", "100", "111", (0, 1), {}),
        ("10 01 01", "10 11 00", "10 11 11", (2 / 3, 0.5), {}),
    ]
    for said, truth, asked, shares, slips in cases:
        got = trial(said=bits(said), truth=bits(truth), asked=bits(asked))
        hint = "Pool the asked cases of all the birds. Then score each side of the guide apart."
        trial.expect(got, shares, hint, *slips.items())


def belief_after(trial: Trial) -> None:
    no = "A no is evidence too. Its chance is 1 minus the tally's rate."
    slips = {
        (5 / 9, 4 / 9): "Start from the prior, and not from equal beliefs.",
        (1 / 17, 16 / 17): "Each answer builds on the belief that the last one left.",
    }
    rates = [[0.8, 0.5], [0.2, 0.1]]
    cases: list[Any] = [
        ([0.5, 0.5], rates, [0], [True], [0.8, 0.2], {(0.4, 0.1): "Rescale it to sum to 1."}),
        ([0.5, 0.5], rates, [1], [False], [5 / 14, 9 / 14], {(5 / 6, 1 / 6): no, (0.5, 0.5): no}),
        ([0.2, 0.8], rates, [1, 0], [True, False], [5 / 21, 16 / 21], slips),
        ([0.5, 0.25, 0.25], [[0.9], [0.6], [0.4]], [0], [False], [1 / 6, 1 / 3, 1 / 2], {}),
    ]
    for prior, tally, questions, answers, belief, slips in cases:
        got = trial(prior=np.array(prior), R=np.array(tally), questions=questions, answers=answers)
        hint = "Multiply the prior by each species' chance of giving each answer, and rescale."
        trial.expect(got, belief, hint, *slips.items())


def fewest_reversals(trial: Trial) -> None:
    two_leaves = (0, (1, "a", "b"), (2, (3, (4, "a", "e"), "d"), "c"))
    cases: list[Any] = [  # the tree, the answers, and how many must be reversed to reach "a"
        ((0, "b", "a"), "1", 1),
        ((0, "b", "a"), "0", 0),
        (two_leaves, "00110", 1),
        (two_leaves, "10000", 1),
        (two_leaves, "00000", 2),
        ((0, "b", (0, "c", "a")), "1", 1),
        ((0, (0, "b", "a"), (1, "c", (2, "d", "a"))), "111", 3),
    ]
    for tree, row, fewest in cases:
        answers = bits(row)[0]
        got, node = list(trial(tree=tree, answers=answers, target="a")), tree
        if len(set(got)) < len(got) or not set(got) <= set(range(len(row))):
            trial.fail("Return the numbers of questions, each at most once.")
        while not isinstance(node, str):
            node = node[1] if answers[node[0]] != (node[0] in got) else node[2]
        if node != "a":
            trial.fail(f"Those lead to {node!r}. A reversal holds wherever its question is asked.")
        if len(got) > fewest:
            trial.fail("Fewer will do. Compare all the target's leaves.", f"a list of {fewest}")


EXERCISES = {
    "agreement_by_side": agreement_by_side,
    "coin_fidelity": prediction(
        "b",
        a="An answer that never changes scores 0. But the coin is tossed again after the edit.",
        c="Its answer changes half of the time. Is it then always right both before and after?",
        d="Whatever the true answer is, how often does a fair coin match it?",
    ),
    "belief_after": belief_after,
    "fewest_reversals": fewest_reversals,
}
