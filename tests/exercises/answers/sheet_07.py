import torch

from rdtc_lib.neural.choices import one_hot_max, straight_through

THROUGH = "hard + (soft - soft.detach())"
EITHER_HALF_MISSING = [
    (THROUGH, "hard", "straight through"),
    (THROUGH, "hard + (soft - soft)", "straight through"),
    (THROUGH, "(hard + soft - soft).detach()", "straight through"),
    (THROUGH, "soft", "Soft values are going forward"),
    (THROUGH, "soft + (hard - hard.detach())", "Soft values are going forward"),
    (THROUGH, "hard + soft", "Soft values are going forward"),
]
WRONG = {
    "three_way": [
        *EITHER_HALF_MISSING,
        (THROUGH, "soft.mul(2).round() / 2", "straight through"),
        (THROUGH, "(logits > 0) + (soft - soft.detach())", "else 0.5"),
        ("logits / tau", "logits", "sigmoid(logits / tau)"),
        ("torch.sigmoid(logits / tau)", "logits", "sigmoid(logits / tau)"),
    ],
    "fresh_question": [
        *EITHER_HALF_MISSING,
        ("logits + noise", "logits", "Add the noise"),
        ("logits + noise", "logits / tau + noise", "before any division"),
        ("-torch.inf", "0", "was asked"),
        ("noisy / tau", "noisy", "/ tau"),
        ("noisy / tau", "(logits + noise) / tau", "over the questions left"),
    ],
    "one_path": [
        *EITHER_HALF_MISSING,
        ("logits > 0", "logits < 0", "positive logit"),
        ("return hard", "return (soft == soft.amax(1, keepdim=True))", "largest share"),
        ("dim=2", "dim=1", "largest share"),
        (THROUGH, "reach((logits > 0) + (logits.sigmoid() - logits.sigmoid().detach()))", "once"),
    ],
}


def three_way_by_masks(logits, tau):
    hard = torch.full_like(logits, 0.5)
    hard[logits > 1], hard[logits < -1] = 1, 0
    soft = logits.div_(tau).sigmoid()
    return (hard - soft).detach() + soft


def fresh_by_penalty(logits, noise, asked, tau):
    soft = ((logits + noise - 1e9 * asked) / tau).softmax(-1)
    return one_hot_max(soft) - soft.detach() + soft


def fresh_by_rescaling(logits, noise, asked, tau):
    logits += noise
    soft = (logits / tau).softmax(-1) * ~asked
    return straight_through(one_hot_max(soft), soft / soft.sum(-1, keepdim=True))


def path_by_node(logits):
    reached = []
    for yes in (logits > 0).double(), logits.double().sigmoid():
        shares = [1]
        for gate, share in enumerate(yes.T):
            shares += [shares[gate] * share, shares[gate] * (1 - share)]
        reached.append(torch.stack(shares[logits.shape[1] :], dim=1))
    return straight_through(*reached)


RIGHT = {
    "three_way": [three_way_by_masks],
    "fresh_question": [fresh_by_penalty, fresh_by_rescaling],
    "one_path": [path_by_node],
}


def confirm(sheet):
    assert all(abs(right - 0.56) < 0.01 for right, _ in sheet.shares.values())
    assert sheet.shares[0.1][1] > 0.999
