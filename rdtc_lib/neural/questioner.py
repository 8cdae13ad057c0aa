"""The questioner: it never sees the image, only the answers to what it asks (lesson 08)."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from rdtc_lib.neural.choices import gumbel_choice, learned_log_temperature, one_hot_max
from rdtc_lib.neural.settings import Settings
from rdtc_lib.neural.tally import Tally

RULED_OUT = 1e4  # taken off a score; finite, so that 0 × score is still 0


class State(NamedTuple):
    """All that the questioner knows, a row for each image."""

    hidden: Tensor  # h, (n, width)
    cell: Tensor  # the LSTM's own store, (n, width)
    memory: Tensor  # M, (n, 2K): a yes slot for each question, then a no slot for each


class Game(NamedTuple):
    """The record of T rounds."""

    scores: Tensor  # how much the questioner favoured each question, (n, T, K)
    questions: Tensor  # the one it asked, one-hot, (n, T, K)
    guesses: Tensor  # class logits after each answer, (n, T, C)


class Questioner(nn.Module):
    """The paper's recurrent decision tree: `ask`, `hear` and `guess`, T times over."""

    def __init__(self, n_classes: int, settings: Settings) -> None:
        super().__init__()
        self.settings = settings
        n_questions, width = settings.n_questions, settings.width
        self.question_mlp = _mlp(width, width, n_questions)
        self.read = nn.Linear(2 * n_questions, width)
        self.norm = nn.LayerNorm(width)
        self.lstm = nn.LSTMCell(2 * width, width)
        self.class_mlp = _mlp(2 * n_questions, 2 * width, n_classes)
        self.log_temperature = learned_log_temperature()
        self.tally = Tally(n_classes, n_questions)

    def forward(self, answers: Tensor) -> Game:
        """Play T rounds against an observer whose 0/1 `answers` are (n, K)."""
        state, rounds = self.start(len(answers)), []
        for _ in range(self.settings.steps):
            scores, question = self.ask(state)
            state = self.hear(state, question, answers)
            rounds.append((scores, question, state.memory))
        scores, questions, memories = (torch.stack(part, 1) for part in zip(*rounds, strict=True))
        # A guess feeds nothing back, so all T are made at once.
        return Game(scores, questions, self.guess(memories))

    def start(self, n: int) -> State:
        width, slots = self.read.weight.shape
        return State(*(self.read.weight.new_zeros(n, size) for size in (width, width, slots)))

    def ask(self, state: State) -> tuple[Tensor, Tensor]:
        """The scores, and c: sampled from them in training, and their arg max afterwards."""
        scores = self.question_mlp(state.hidden)
        if self.settings.recipe.no_repeats:
            yes, no = state.memory.detach().chunk(2, -1)
            scores = scores - RULED_OUT * (yes + no)
        if self.training:
            return scores, gumbel_choice(scores, self.log_temperature.exp())
        return scores, one_hot_max(scores)

    def hear(self, state: State, question: Tensor, answers: Tensor) -> State:
        """d = â[c] and M ← M ⊕ (c, d), then h ← LSTM(h, M, c, d).

        Going forward, the one-hot question lets a single answer through. Going backward, each
        question that was not asked is judged by the answer that it would have got.
        """
        heard = torch.cat([question * answers, question * (1 - answers)], -1)
        is_open = self.settings.count_repeats or state.memory == 0  # a slot is filled only once
        memory = state.memory + heard * is_open
        news = torch.cat([self.norm(self.read(memory)), self.norm(self.read(heard))], -1)
        hidden, cell = self.lstm(news, (state.hidden, state.cell))
        return State(hidden, cell, memory)

    def guess(self, memory: Tensor) -> Tensor:
        """Class logits, from the memory alone."""
        logits = self.class_mlp(memory)
        return logits + self.tally.evidence(memory) if self.settings.recipe.tally else logits


def _mlp(n_in: int, width: int, n_out: int) -> nn.Module:
    return nn.Sequential(
        nn.Linear(n_in, width), nn.LayerNorm(width), nn.ReLU(), nn.Linear(width, n_out)
    )
