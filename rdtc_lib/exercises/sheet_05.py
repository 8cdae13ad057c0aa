"""Checks for the exercises of lesson 05."""

from typing import Any

import numpy as np

from rdtc_lib.exercises.trial import Trial, prediction


def staged_predictions(trial: Trial) -> None:
    slips = [
        ([[12, 9], [11, 11]], "Each round builds on the last: keep a running sum."),
        ([[14, 8], [16, 10]], "Scale every correction by the rate."),
        ([[7, 4], [8, 5]], "The rate scales the corrections, but not the start."),
        ([[12, 11], [11, 12]], "You summed across the rows. Sum down the rounds, on axis 0."),
        ([[13, 10], [13, 10]], "Every stage is the same array. `+=` changes it in place: copy it."),
        ([[10, 10], [12, 9], [13, 10]], "Leave out the start: the first stage is after round 1."),
        ([13, 10], "That is only the last stage. Return one for each round."),
    ]
    cases: list[Any] = [
        (10.0, [[4, -2], [2, 2]], 0.5, [[12, 9], [13, 10]], slips),
        (0.0, [[1, 2, 3]], 1.0, [[1, 2, 3]], []),
        (-1.5, [[10], [-5], [20]], 0.1, [[-0.5], [-1], [1]], []),
    ]
    for start, corrections, rate, stages, slips in cases:
        got = trial(start=start, corrections=np.array(corrections, dtype=float), rate=rate)
        hint = "Stage m is the start, plus the rate times the sum of the first m corrections."
        trial.expect(got, stages, hint, *slips)


def rounds_to_keep(trial: Trial) -> None:
    stopped = "That is the round at which you stopped. Return the best one before it."
    cases: list[Any] = [  # errors, patience, the answer, and the results of likely slips
        ([5, 3, 4, 6], 2, 2, {1: "Rounds are counted from 1.", 4: stopped}),
        ([5, 3, 4, 6, 1], 2, 2, {5: "Patience ran out before that round, so it never happens."}),
        ([5, 6, 4, 7, 3], 2, 5, {3: "Start counting again after each new best."}),
        ([5, 2, 4, 3, 1], 2, 2, {5: "Compare with the best so far, not with the last round."}),
        ([4, 3, 3, 3, 1], 2, 2, {5: "A tie does not beat the best."}),
        ([3, 2, 1], 1, 3, {}),
        ([2, 3, 4, 1, 5], 3, 4, {}),
    ]
    for errors, patience, best, slips in cases:
        got = trial(errors=np.array(errors, dtype=float), patience=patience)
        hint = "Stop once `patience` rounds in a row have failed to beat the best so far."
        trial.expect(got, best, hint, *slips.items())


def median_round(trial: Trial) -> None:
    slips = [
        ([4.5] * 5 + [20], "The outlier chose the question. Fit the stump to the signs."),
        ([4] * 3 + [10.5] * 3, "A mean lets the outlier back in. Step by the median residual."),
        ([4.5] * 3 + [5.5] * 3, "The stump's own values are only signs. Use just its leaves."),
        ([6.5] * 3 + [8.5] * 3, "Take the median of the residuals, not of the targets."),
        ([3] * 3 + [7] * 3, "Scale each step by the rate."),
        ([-1] * 3 + [1] * 3, "Those are the steps. Add them to so_far."),
    ]
    line, mixed = [1, 2, 3, 4, 5, 6], [1, 5, 2, 6, 3, 4]
    cases: list[Any] = [  # X by columns, y, so_far, the rate, the new predictions, likely slips
        ([line], [2, 4, 3, 6, 7, 35], [5] * 6, 0.5, [4, 4, 4, 6, 6, 6], slips),
        ([line, mixed], [3, 1, 7, 1, 14, -3], line, 1.0, [5, -1, 7, 1, 9, 3], []),
        ([range(8)], [1, 2, 9, -1, -5, 4, -2, -8], [0] * 8, 0.1, [0.2] * 3 + [-0.2] * 5, []),
    ]
    for columns, y, so_far, rate, expected, slips in cases:
        got = trial(
            X=np.array(columns, dtype=float).T,
            y=np.array(y, dtype=float),
            so_far=np.array(so_far, dtype=float),
            rate=rate,
        )
        hint = "The signs of y − so_far choose the leaves. Each moves by its own median residual."
        trial.expect(got, expected, hint, *slips)


EXERCISES = {
    "staged_predictions": staged_predictions,
    "rounds_to_keep": rounds_to_keep,
    "double_steps": prediction(
        "c",
        a="A leaf's mean residual is 3, and you add 6 to its predictions. What is it now?",
        b="It does overshoot. But does a leaf end further from its mean than it began?",
        d="Try one leaf with residuals 2 and 4. Add up their squares before and after the step.",
    ),
    "median_round": median_round,
}
