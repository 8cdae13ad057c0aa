"""Checks for the exercises of lesson 04."""

import warnings
from typing import Any

import numpy as np

from rdtc_lib import ForestRegressor
from rdtc_lib.exercises.trial import Trial, prediction


def count_draws(trial: Trial) -> None:
    for resamples, counts in [
        ([[0, 0, 2], [2, 1, 0]], [[2, 0, 1], [1, 1, 1]]),
        ([[1, 0, 1, 1]], [[1, 3, 0, 0]]),
        ([[0, 0], [1, 1], [1, 0]], [[2, 0], [0, 2], [1, 1]]),
    ]:
        trial.expect(
            trial(resamples=np.array(resamples)),
            counts,
            "Every tree needs a count for each of the n rows, with 0 for a row it never drew.",
            (np.sign(counts), "Repeats count only once. `a[rows] += 1` has that fault."),
            (np.transpose(counts), "Put the trees along the first axis, and the rows second."),
        )


def out_of_bag_error(trial: Trial) -> None:
    hint = "For each row, average the trees whose count is 0. Then square that average's error."
    skip = "A row that every tree drew has no out-of-bag guess. Leave it out of the mean."
    order = "Average the trees' predictions first, and square the error afterwards."
    slips = {
        1: "Every tree voted, so that is the training error. Use only those with a count of 0.",
        12.5: "Those are the trees that did draw the row. Use the others.",
        97 / 9: "Divide each row's sum by the number of trees that voted on it, not by B.",
        5.5: order,
        13 / 3: order,
        5**0.5: "Leave the error squared: take no root.",
    }
    cases: list[Any] = [  # predictions, counts, y, the error, and the results of likely slips
        ([[1, 4], [3, 6], [8, 2]], [[0, 2], [0, 2], [2, 0]], [3, 5], 5, slips),
        (
            [[2, 5, 7], [4, 1, 9]],
            [[0, 2, 1], [2, 0, 1]],
            [4, 5, 6],
            10,
            dict.fromkeys([np.nan, 20 / 3, 56 / 3], skip),
        ),
    ]
    X, y = np.arange(5)[:, None], np.array([0, 3, 1, 8, 6])
    for seed in range(2):
        with warnings.catch_warnings(action="ignore"):  # a row may have no out-of-bag guess
            forest = ForestRegressor(6, oob_score=True, random_state=seed).fit(X, y)
        guesses = [tree.predict(X) for tree in forest.estimators_]
        drawn = [(rows == X).sum(axis=1) for rows in forest.estimators_samples_]
        cases.append((guesses, drawn, y, np.nanmean((forest.oob_prediction_ - y) ** 2), {}))
    for predictions, counts, targets, error, slips in cases:
        got = trial(
            predictions=np.array(predictions, dtype=float),
            counts=np.array(counts),
            y=np.array(targets, dtype=float),
        )
        trial.expect(got, error, hint, *slips.items())


def add_first_three_columns(X: Any) -> Any:
    return np.asarray(X)[:, :3].sum(axis=1)


def group_importance(trial: Trial) -> None:
    narrow, wide = [[1, 0], [2, 1], [3, 5]], [[1, 0, 2, 7], [2, 1, 0, 4], [3, 5, 1, 6]]
    first = {
        3: "That is the error after shuffling. Subtract the error before.",
        -2: "The sign is wrong: the rise is after minus before.",
        0: "Nothing changed. Shuffle a copy of X, and keep the original for the error before.",
        26: "You moved whole rows. Move only the listed columns.",
    }
    second = dict.fromkeys([4 / 3, 34 / 3, 38 / 3], "Shuffle all the listed columns at once.")
    second[82 / 3] = "That is the opposite shuffle. Row i takes its values from row order[i]."
    cases: list[Any] = [  # X, y, columns, order, the rise, and the results of likely slips
        (narrow, [2, 4, 9], [0], [1, 2, 0], 2, first),
        (wide, [3, 4, 9], [0, 1], [1, 2, 0], 68 / 3, second),
        (wide, [3, 4, 9], [3], [2, 0, 1], 0, {}),
        (wide, [1, 5, 9], [2, 3], [1, 0, 2], -8 / 3, {}),
    ]
    for X, y, columns, order, rise, slips in cases:
        got = trial(
            predict=add_first_three_columns,
            X=np.array(X, dtype=float),
            y=np.array(y, dtype=float),
            columns=columns,
            order=np.array(order),
        )
        hint = "Take the mean squared error on the shuffled table, minus that on X."
        trial.expect(got, rise, hint, *slips.items())


EXERCISES = {
    "count_draws": count_draws,
    "bagged_stumps": prediction(
        "b",
        a="Averaging removes variance. Is a stump wrong because it is shaky, or too simple?",
        c="Each stump misses a third of the rows. Does one cut need all 300 to find its place?",
    ),
    "out_of_bag_error": out_of_bag_error,
    "group_importance": group_importance,
}
