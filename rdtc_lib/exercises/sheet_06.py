"""Checks for the exercises of lesson 06."""

from typing import Any

import numpy as np

from rdtc_lib.exercises.trial import Trial, prediction
from rdtc_lib.exercises.values import bits


def chance_right(trial: Trial) -> None:
    slips = {
        1.7 / 3: "You added the error rates. Multiply the chances of a true answer.",
        2.3 / 3: "That is the share of true answers. Every answer on a path must be true.",
        0.2 / 3: "That is the chance that every answer is wrong. Use 1 minus each rate.",
        1.8: "Average over the species.",
    }
    cases: list[Any] = [
        ([[0, 1], [0, 1], [0]], [0.1, 0.5], 0.6, slips),
        ([[0], [0]], [0.25], 0.75, {}),
        ([[2], [2, 0], [2, 0, 1], [2, 0, 1]], [0.5, 0.2, 0], 0.575, {}),
    ]
    for paths, rates, chance, slips in cases:
        hint = "Find each species' chance from the questions on its own path, and average."
        trial.expect(trial(paths=paths, error_rates=np.array(rates)), chance, hint, *slips.items())


def strongest_match(trial: Trial) -> None:
    slips = {
        7: "You missed the last place in which the filter fits.",
        10: "That is a matrix product. Multiply pixel by pixel, with `*`.",
        11: "The filter is upside down. A CNN lays it on the picture as it is.",
    }
    stride = "Move the filter `stride` pixels at a time, both across and down."
    cases: list[Any] = [
        ([[1, 0, 2], [0, 3, 0], [0, 0, 5]], [[1, -1], [0, 2]], 1, 13, slips),
        ([[1, 2], [3, 4]], [[-1]], 1, 0, {-1: "The ReLU turns a negative match into 0."}),
        ([[1, 9, 2, 4, 30]], [[1, 1]], 2, 10, {34: stride, 30: "The filter must lie inside."}),
        ([[0, 1], [2, 0], [1, 7], [0, 3]], [[1], [1]], 2, 2, {3: stride, 10: stride}),
    ]
    for image, weights, step, match, slips in cases:
        got = trial(image=np.array(image, float), weights=np.array(weights, float), stride=step)
        hint = "Sum pixels times weights at each place. Keep the largest sum, or 0 if that is more."
        trial.expect(got, match, hint, *slips.items())


def fewest_questions(trial: Trial) -> None:
    slips = {
        2: "That is log₂ C, but no question here halves the species.",
        3: "That is the longest path. Return the average over the species.",
        9: "That is the total. Return the average over the species.",
        1.75: "The two sides differ in size. Weight each by its share of the species.",
    }
    greedy = "The most even question is not always the best. Try every question at every node."
    cases: list[Any] = [
        ("1000 0100 0010 0001", 2.25, slips),
        ("110 101 100", 5 / 3, {}),
        ("100 011 010 001", 2, {2.25: "The first question that splits need not be the best."}),
        ("10101 10100 01101 01100 00111 00101 00001 00000", 26 / 8, {27 / 8: greedy}),
    ]
    for rows, average, slips in cases:
        hint = "Try each question that splits the species, find the best for both sides, and add 1."
        trial.expect(trial(A=bits(rows)), average, hint, *slips.items())


EXERCISES = {
    "chance_right": chance_right,
    "strongest_match": strongest_match,
    "ask_three_times": prediction(
        "d",
        a="One wrong answer in three is outvoted. How many must be wrong to mislead the tree?",
        b="That would hold if the three always erred together. These err independently.",
        c="That would need a majority to be wrong one time in 60. How likely is it really?",
    ),
    "fewest_questions": fewest_questions,
}
