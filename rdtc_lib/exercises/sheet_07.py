"""Checks for the exercises of lesson 07."""

from itertools import product
from typing import Any

import torch

from rdtc_lib.exercises.trial import Trial, prediction


def three_way(trial: Trial) -> None:
    cases: list[Any] = [
        ([-3, -0.5, 0.2, 2], 1.0, [0, 0.5, 0.5, 1]),
        ([[1.5, -1.5], [1, -1]], 2.0, [[1, 0], [0.5, 0.5]]),
    ]
    for values, tau, hard in cases:
        logits = torch.tensor(values, requires_grad=True)
        got = trial(logits=logits, tau=tau)
        trial.expect_hard(got, hard, "Give 1 above 1, 0 below −1, and else 0.5, whatever τ is.")
        hint = "A gradient gets back, but it should be that of sigmoid(logits / tau)."
        trial.expect_gradient(got, (logits / tau).sigmoid(), logits, hint)


def fresh_question(trial: Trial) -> None:
    repeat = "That question was asked. To rule it out, its logit must be far below any other."
    quiet = "Add the noise to the logits, before any division by τ."
    cases: list[Any] = [  # logits, noise, asked, τ, the choices, and a likely slip with its hint
        ([[1, 0, 2]], [[0.3, 1.5, -0.8]], [[0, 0, 0]], 0.5, [1], [2], quiet),
        ([[-1, -2, -3]], [[0, 0, 0]], [[1, 0, 0]], 1.0, [1], [0], repeat),
        (
            [[2, 1, 0], [0, 3, 1]],
            [[0, 0, 2.5]] * 2,
            [[0, 0, 0], [0, 0, 1]],
            2.0,
            [2, 1],
            [2, 2],
            repeat,
        ),
    ]
    for values, draws, used, tau, chosen, slip, why in cases:
        logits = torch.tensor(values).float().requires_grad_()
        noise, asked = torch.tensor(draws).float(), torch.tensor(used).bool()
        got = trial(logits=logits, noise=noise, asked=asked, tau=tau)
        hint = "Each row is one-hot, at the largest logit plus noise among the questions left."
        trial.expect_hard(got, torch.eye(3)[chosen], hint, (torch.eye(3)[slip], why))
        odds = ((logits + noise) / tau).exp() * ~asked
        hint = "Use the softmax of (logits + noise) / tau, in each row, over the questions left."
        trial.expect_gradient(got, odds / odds.sum(1, keepdim=True), logits, hint)


def one_path(trial: Trial) -> None:
    cases: list[Any] = [  # logits, each image's leaf, and a likely slip with its hint
        ([[2.0], [-1]], [0, 1], [1, 0], "A positive logit means yes, which is on the left."),
        ([[0.2, -0.1, 3]], [1], [2], "That leaf has the largest share. Follow the gates instead."),
        ([[-1.0, 2, 1, -2, 1, -1, 2]], [5], [4], "Gate m's children are gates 2m + 1 and 2m + 2."),
    ]
    for values, leaves, slip, why in cases:
        logits = torch.tensor(values, requires_grad=True)
        got, one_hot = trial(logits=logits), torch.eye(len(values[0]) + 1)
        hint = "Each row is one-hot, with the leaves from left to right, and yes on the left."
        trial.expect_hard(got, one_hot[leaves], hint, (one_hot[slip], why))
        ways = product((0, 1), repeat=len(values[0]).bit_length())
        soft = torch.stack([_share(logits, way) for way in ways], dim=1)
        hint = "Use the gradient of the soft reach. Go straight through once, at the leaves."
        trial.expect_gradient(got, soft, logits, hint)


def _share(logits: torch.Tensor, noes: tuple[int, ...]) -> torch.Tensor:
    gate, share = 0, torch.ones(len(logits))
    for no in noes:
        gate, share = 2 * gate + 1 + no, share * ((-1) ** no * logits[:, gate]).sigmoid()
    return share


EXERCISES = {
    "three_way": three_way,
    "misplaced_bracket": prediction(
        "b",
        a="That holds when τ divides the noise too. Here it divides only the logits.",
        c="Dividing by 0.1 makes the logits larger. Can the noise still make up the gaps?",
    ),
    "fresh_question": fresh_question,
    "one_path": one_path,
}
