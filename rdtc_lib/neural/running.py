"""Running a trained network over any number of inputs, a batch at a time."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from rdtc_lib.neural.baseline import SoftmaxNetwork
from rdtc_lib.neural.inputs import Inputs
from rdtc_lib.neural.network import RDTC
from rdtc_lib.neural.processes import share_rows

IMAGE_BATCH, ROW_BATCH = 64, 512


def observe(network: RDTC, inputs: Inputs) -> NDArray[np.float32]:
    """The observer's probability of yes for every question, (n, K)."""
    return _in_batches(network, inputs, lambda x: network.observer(x).sigmoid())


def play(network: RDTC, answers: NDArray[np.bool_]) -> NDArray[np.intp]:
    """The number of the class that the questioner guesses after each step, (n, T)."""
    return _in_batches(network, answers, lambda a: network.questioner(a.float()).guesses.argmax(-1))


def staged_guesses(network: RDTC, inputs: Inputs) -> NDArray[np.intp]:
    return play(network, observe(network, inputs) > 0.5)


def final_guesses(network: RDTC | SoftmaxNetwork, inputs: Inputs) -> NDArray[np.intp]:
    if isinstance(network, RDTC):
        return staged_guesses(network, inputs)[:, -1]
    return _in_batches(network, inputs, lambda x: network(x).argmax(-1))


@torch.no_grad()
def _in_batches(network: nn.Module, inputs: Inputs, work: Callable[[Tensor], Tensor]) -> Any:
    device = next(network.eval().parameters()).device
    size = IMAGE_BATCH if len(inputs.shape) == 4 else ROW_BATCH

    def run(rows: NDArray[np.intp]) -> NDArray[Any]:
        # A process left with no rows still has to give an array of the right width.
        batches = np.split(rows, range(size, len(rows), size)) if len(rows) else [np.zeros(1, int)]
        outputs = [work(torch.from_numpy(inputs[batch]).to(device)).cpu() for batch in batches]
        return torch.cat(outputs).numpy()[: len(rows)]

    return share_rows(len(inputs), run)
