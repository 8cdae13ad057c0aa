"""Choices that are hard going forward and soft going backward (lesson 07)."""

import math

import torch
from torch import Tensor, nn

FIRST_TEMPERATURE = 5.0


def learned_log_temperature() -> nn.Parameter:
    """Kept as a logarithm, so that no update can make the temperature negative."""
    return nn.Parameter(torch.tensor(math.log(FIRST_TEMPERATURE)))


def straight_through(hard: Tensor, soft: Tensor) -> Tensor:
    """Exactly the value of `hard`, with the gradient of `soft`."""
    return hard + (soft - soft.detach())


def one_hot_max(scores: Tensor) -> Tensor:
    return torch.zeros_like(scores).scatter_(-1, scores.argmax(-1, keepdim=True), 1.0)


def gumbel_noise(uniform: Tensor) -> Tensor:
    """Gumbel draws from uniform ones, finite even for a draw of exactly 0 or 1."""
    limits = torch.finfo(uniform.dtype)
    return -torch.log(-torch.log(uniform.clamp(limits.tiny, 1 - limits.eps)))


def gumbel_choice(scores: Tensor, temperature: Tensor) -> Tensor:
    """A one-hot sample from softmax(scores): the paper's GumbelSoftmax."""
    noisy = scores + gumbel_noise(torch.rand_like(scores))
    return straight_through(one_hot_max(noisy), (noisy / temperature).softmax(-1))


def yes_or_no(logits: Tensor, temperature: Tensor) -> Tensor:
    """1 where the logit is positive, else 0: the paper's TempSoftmax, over two choices."""
    return straight_through((logits > 0).to(logits.dtype), (logits / temperature).sigmoid())
