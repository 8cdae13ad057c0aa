"""Running a trained network over any number of inputs, a batch at a time."""

import numpy as np
import torch
from numpy.typing import NDArray

from rdtc_lib.neural.inputs import Inputs
from rdtc_lib.neural.network import RDTC

IMAGE_BATCH, ROW_BATCH = 64, 512


@torch.no_grad()
def observe(network: RDTC, inputs: Inputs) -> NDArray[np.float32]:
    """The observer's probability of yes for every question, (n, K)."""
    network.eval()
    device, size = (
        network.log_temperature.device,
        IMAGE_BATCH if network.observer.backbone else ROW_BATCH,
    )
    answers = np.empty((len(inputs), network.settings.n_questions), dtype=np.float32)
    for start in range(0, len(inputs), size):
        batch = torch.from_numpy(np.array(inputs[start : start + size])).to(device)
        answers[start : start + size] = network.observer(batch).sigmoid().cpu().numpy()
    return answers


@torch.no_grad()
def staged_guesses(network: RDTC, inputs: Inputs) -> NDArray[np.intp]:
    """The number of the class that the questioner guesses after each step, (n, T)."""
    answers = torch.from_numpy(observe(network, inputs) > 0.5).to(network.log_temperature)
    guesses = [network.questioner(batch).guesses.argmax(-1) for batch in answers.split(ROW_BATCH)]
    return torch.cat(guesses).cpu().numpy()
