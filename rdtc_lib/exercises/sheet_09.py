"""Checks for the exercises of lesson 09."""

from typing import Any

from rdtc_lib.exercises.trial import Trial, prediction
from rdtc_lib.exercises.values import bits


def can_be_reached(trial: Trial) -> None:
    for questions, way, possible, hint in [
        ([0, 1], "yn", True, "Different questions may get different answers."),
        ([2, 2], "ny", False, "This way needs both answers to one question."),
        ([2, 2], "nn", True, "A repeat does no harm, if it gets the same answer."),
        ([5, 1, 3, 5, 0], "yyynn", False, "Compare with every earlier step, not just the last."),
        ([], "", True, "Every image starts at the root."),
    ]:
        trial.expect(trial(questions=questions, way=way), possible, hint)


def in_order(way: str) -> int:
    return len(way)


def skip_after_no(way: str) -> int:
    return len(way) + way.count("n")


def count_yeses(way: str) -> int:
    return way.count("y")


def distil(trial: Trial) -> None:
    cases: list[Any] = [  # the questioner, the answers, T, and the nodes that ask a question
        (in_order, "10 00", 1, [""]),
        (in_order, "10", 2, ["", "y"]),
        (skip_after_no, "00110 10001", 3, ["", "y", "n", "yn", "ny"]),
        (in_order, "111 110 011", 3, ["", "y", "n", "yy", "ny"]),
    ]
    for ask, rows, steps, inner in cases:
        got = trial(ask=ask, guess=count_yeses, answers=bits(rows), T=steps)
        right: Any = {way + d: (None, count_yeses(way + d)) for way in inner for d in "yn"}
        right |= {way: (ask(way), count_yeses(way)) for way in inner}
        extra, missing = got.keys() - right.keys(), right.keys() - got.keys()
        hint = "A node holds (ask(way), guess(way)), and a leaf holds (None, guess(way))."
        if any(len(way) > steps for way in extra):
            hint = "A node that is T answers deep is a leaf."
        elif extra:
            hint = "You went on from a node that no image reaches. Send each image down one side."
        elif missing:
            hint = "A node is missing. Write both children, even one that no image reaches."
        trial.expect(got, dict(sorted(right.items())), hint)


def tidy(trial: Trial) -> None:
    cases = [  # each node is written as way:question:guess
        (":0:a y::b n::b", "::b", "Two leaves that agree become one, with their guess."),
        (":0:a y:0:a yy::b yn::c n::a", ":0:a y::b n::a", "A repeat gets the earlier answer."),
        (":0:a y:1:b yy::a yn::a n::a", "::a", "One merge can allow another. Children go first."),
        (":0:a y:0:a yy::b yn::c n::b", "::b", "Dropping a repeat can allow a merge."),
        (
            ":0:a y:1:a n:1:a yy::a yn::b ny::c nn::d",
            ":0:a y:1:a n:1:a yy::a yn::b ny::c nn::d",
            "Nothing can go. Only leaves merge, and a question on another branch is no repeat.",
        ),
        (
            ":0:a y::a n:1:b ny::b nn:0:c nny::a nnn:2:d nnny::c nnnn::d",
            ":0:a y::a n:1:b ny::b nn:2:d nny::c nnn::d",
            "A repeat may be of any question above. All that moves up takes a new way.",
        ),
    ]
    for before, after, hint in cases:
        trial.expect(trial(nodes=_nodes(before)), _nodes(after), hint)


def _nodes(written: str) -> dict[str, tuple[int | None, str]]:
    parts = (node.split(":") for node in written.split())
    return {way: (int(k) if k else None, guess) for way, k, guess in parts}


EXERCISES = {
    "can_be_reached": can_be_reached,
    "distil": distil,
    "what_memory_forgets": prediction(
        "b",
        a="Take two different ways, and find the node at which they part. What does each write?",
        c="Can two games with the same answers so far have been asked different questions?",
    ),
    "tidy": tidy,
}
