"""Checks for the exercises of lesson 11."""

from typing import Any

import numpy as np

from rdtc_lib.exercises.trial import Trial, prediction


def ceiling(trial: Trial) -> None:
    slips = {
        0.4: "That is the ceiling for classes of equal size. These differ.",
        0.25: "The counts come in no order. Which classes are worth a leaf the most?",
        0.15: "Give the leaves to the commonest classes, and not to the rarest.",
        70: "Return a share of the images, and not their number.",
    }
    doubling = {0.875: "Each step doubles the leaves, so T steps make 2 ** T of them."}
    cases: list[Any] = [
        ([5, 20, 50, 10, 15], 1, 0.7, slips),
        ([1, 9, 2, 8, 1, 7, 2, 5, 1, 4], 3, 0.95, doubling),
        ([3, 1, 4], 5, 1, {}),
        ([2, 6], 0, 0.75, {}),
    ]
    for counts, steps, accuracy, slips in cases:
        hint = "Count the leaves. Each names one class, and at best gets all its images right."
        trial.expect(trial(counts=np.array(counts), T=steps), accuracy, hint, *slips.items())


def sizes_at_equal_accuracy(trial: Trial) -> None:
    best = {(21, 41): "Those are the sizes at each model's own best. Use one target for both."}
    dip = {(11, 19): "A model's best accuracy need not be at its largest size."}
    order = {(41, 51): "The sizes come in no order. Take the smallest that reaches the target."}
    cases: list[Any] = [
        ({3: 0.5, 9: 0.8, 21: 0.9}, {3: 0.4, 15: 0.7, 41: 0.8}, (9, 41), best),
        ({5: 0.6, 11: 0.9, 31: 0.85}, {7: 0.7, 19: 0.86, 25: 0.92, 61: 0.95}, (11, 25), dip),
        ({41: 0.8, 17: 0.8, 3: 0.2}, {51: 0.9, 13: 0.85, 5: 0.5}, (17, 13), order),
    ]
    for first, second, sizes, slips in cases:
        hint = "The target is the lower of the two best accuracies. Equalling it is enough."
        trial.expect(trial(first=first, second=second), sizes, hint, *slips.items())


def chance_of_gap(trial: Trial) -> None:
    slips = {
        1 / 6: "A gap counts in either direction. Drop its sign.",
        0: "A gap equal to the real one counts, so the real labelling always does.",
    }
    cases: list[Any] = [
        ([31, 35], [21, 25], 2 / 6, slips),
        ([131, 127, 135], [171, 161, 149], 0.1, {}),
        ([11, 41, 21], [31, 51, 61], 0.2, {}),
        ([3, 3, 5], [5, 7, 7], 0.2, {2 / 7: "Runs with equal results are still different runs."}),
        ([9, 5], [7, 7], 1, {}),
    ]
    for first, second, chance, slips in cases:
        hint = "Try every choice of runs for the first group, and put all the others in the second."
        trial.expect(trial(first=first, second=second), chance, hint, *slips.items())


EXERCISES = {
    "ceiling": ceiling,
    "twenty_chances": prediction(
        "c",
        a="That is the chance for one comparison. The study has twenty tries.",
        b="Work out the chance that not one of the twenty is clear.",
        d="Two is the average number of clear results. Could a study still have none?",
    ),
    "sizes_at_equal_accuracy": sizes_at_equal_accuracy,
    "chance_of_gap": chance_of_gap,
}
