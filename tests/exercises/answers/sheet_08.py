import torch
from torch.nn.functional import cross_entropy, softplus

HEARD = "[c * a_hat, c * (1 - a_hat)]"
D = "(c * a_hat).sum(1, keepdim=True)"
WRONG = {
    "class_loss": [
        ("[T - 1]", "range(T)", "That is the full loss"),
        (" / len(losses)", "", "summed over the steps"),
        ("len(losses)", "T", "steps that are scored"),
        ("t], y)", 't], y, reduction="sum")', "summed over the birds"),
        ("guesses[:, t]", "guesses[:, t].softmax(1)", "softmax itself"),
        ("sum(losses)", "sum(losses).item()", "Keep the loss a tensor"),
    ],
    "memories": [
        (HEARD, "[c * (1 - a_hat), c * a_hat]", "yes slots come first"),
        ("M + heard * (M == 0)", "heard", "keeps what it heard"),
        ("M = M + heard", "M += heard", "changes it in place"),
        (" * (M == 0)", "", "only once"),
        (HEARD, f"[c * {D}, c * (1 - {D})]", "and not d"),
        ("questions.unbind", "questions.detach().unbind", "reaches the questions"),
        ("M + heard * (M == 0)", "(M + heard > 0).float()", "reaches the questions"),
        ("M + heard", "M.detach() + heard", "earlier steps"),
        (HEARD, "[c * (a_hat == 1), c * (a_hat == 0)]", "reaches a_hat"),
    ],
    "attribute_loss": [
        ("logits.gather(1, asked), A[y].gather(1, asked)", "logits, A[y]", "only the questions"),
        ("truth >= 0", "truth >= -1", "Leave a −1 out"),
        ("said[known], truth[known]", "said, truth.clamp(0)", "Leave a −1 out"),
        ("said[known]", "said[known].sigmoid()", "sigmoid itself"),
        ("argmax(dim=2)", "argmax(dim=2).unique(dim=1)", "repeat counts"),
        ("logits.gather(1, asked)", "(questions * logits[:, None]).sum(2)", "rewards easy"),
        ("said[known]", "said[known].detach()", "Keep the loss a tensor"),
    ],
}


def loss_by_logs(guesses, y, kind):
    losses = -guesses.softmax(2).log()[torch.arange(len(y)), :, y]
    return losses.mean() if kind == "full" else losses[:, -1].mean()


def loss_in_one_call(guesses, y, kind):
    scored = guesses[:, -1:] if kind == "leaf" else guesses
    return cross_entropy(scored.transpose(1, 2), y[:, None].expand(-1, scored.shape[1]))


def memories_by(fill):
    def memories(questions, a_hat):
        heard = questions.repeat(1, 1, 2) * torch.cat([a_hat, 1 - a_hat], dim=1)[:, None]
        so_far = [torch.zeros_like(heard[:, 0])]
        for news in heard.unbind(1):
            so_far.append(fill(so_far[-1], news))
        return torch.stack(so_far[1:], dim=1)

    return memories


def loss_by_counts(logits, questions, A, y):
    counts = questions.detach().sum(1) * (A[y] != -1)
    return (counts * (softplus(logits) - A[y] * logits)).sum() / counts.sum()


RIGHT = {
    "class_loss": [loss_by_logs, loss_in_one_call],
    "memories": [
        memories_by(torch.maximum),
        memories_by(lambda M, heard: (M + heard).clamp(max=1)),
        memories_by(lambda M, heard: M + heard * (1 - M)),
        memories_by(lambda M, heard: torch.where(M > 0, M, heard + M)),
    ],
    "attribute_loss": [loss_by_counts],
}


def confirm(sheet):
    assert sheet.parts_reached(1) == ["AttrMLP", "QuestMLP", "ClassMLP"]
    assert sheet.parts_reached(2) == ["AttrMLP", "QuestMLP", "LSTM", "ClassMLP"]
