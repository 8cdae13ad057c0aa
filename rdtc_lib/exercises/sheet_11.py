"""Checks for the exercises of lesson 11."""

from typing import Any

from rdtc_lib.exercises.trial import Trial, prediction


def distinct_nodes(trial: Trial) -> None:
    slips = {
        (1, 2, 3): "Those are the nodes at each depth. Include the ones above them.",
        (2, 4, 7): "Do not count the root.",
        (1, 3, 5): "A node is the whole sequence of answers so far, and not just the last.",
        (0, 1, 3): "The first count is after one answer.",
        (2, 6, 14): "That is the full tree. Count only the nodes that these games visit.",
    }
    cases: list[Any] = [
        (["yyn", "yyy", "ynn"], [1, 3, 6], slips),
        (["n", "y", "n"], [2], {(3,): "Count a node once, however many images visit it."}),
        (["ynyn", "nyyn", "ynyn", "ynyy"], [2, 4, 6, 9], {}),
    ]
    for games, counts, slips in cases:
        hint = "For each t, count the different beginnings of the games, of lengths 1 to t."
        trial.expect(trial(games=games), counts, hint, *slips.items())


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
    "distinct_nodes": distinct_nodes,
    "useful_first": prediction(
        "c",
        a="What does each questioner know after step 6? Does its last guess depend on the order?",
        b="The leaf loss scores only the last guess. Which guesses differ between the two?",
        d="They end equally sure. But how sure is each after step 3, and which loss sees that?",
    ),
    "sizes_at_equal_accuracy": sizes_at_equal_accuracy,
    "chance_of_gap": chance_of_gap,
}
