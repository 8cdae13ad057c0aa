"""The one training loop: features or images, either recipe, the baseline, one process or many."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any, cast

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from torch.nn.parallel import DistributedDataParallel
from tqdm.auto import tqdm

from rdtc_lib.neural import processes
from rdtc_lib.neural.baseline import SoftmaxNetwork
from rdtc_lib.neural.batches import training_batches
from rdtc_lib.neural.checkpoints import Checkpoint, Progress
from rdtc_lib.neural.devices import choose_device, move
from rdtc_lib.neural.inputs import Inputs
from rdtc_lib.neural.loss import rdtc_loss
from rdtc_lib.neural.network import RDTC
from rdtc_lib.neural.observer import Observer, Standardise
from rdtc_lib.neural.optimisers import Optimisers
from rdtc_lib.neural.running import final_guesses

REPORTS = 10
TALLY_SHARE = 1 / 15  # the tally remembers about this much of the run

Validation = tuple[Inputs, NDArray[np.intp]]


class Objective(nn.Module):
    """From a batch to its loss."""

    attributes: Tensor | None

    def __init__(self, network: RDTC | SoftmaxNetwork, table: NDArray[np.bool_] | None) -> None:
        super().__init__()
        if network.settings.attribute_weight and table is None:
            raise ValueError("attribute_weight above 0 needs class_attributes.")
        self.network = network
        self.keep = math.exp(-1 / (TALLY_SHARE * network.settings.updates))
        self.register_buffer("attributes", None if table is None else torch.tensor(table).float())

    def forward(self, x: Tensor, labels: Tensor, play: bool) -> Tensor:
        if isinstance(self.network, SoftmaxNetwork):
            return cross_entropy(self.network(x), labels)
        observer, scaffold = cast(Observer, self.network.observer), self.network.scaffold
        listening: Any = scaffold.listening(observer.scale) if scaffold else nullcontext([])
        with listening as side_guesses:
            logits, game = self.network(x, play)
        self.network.questioner.tally.count(logits > 0, labels, self.keep)
        loss = rdtc_loss(self.network, logits, game, labels, self.attributes)
        return sum((cross_entropy(guess, labels) for guess in side_guesses), loss)


def train(
    network: RDTC | SoftmaxNetwork,
    inputs: Inputs,
    labels: NDArray[np.intp],
    class_attributes: NDArray[np.bool_] | None = None,
    validation: Validation | None = None,
    device: str | torch.device = "auto",
    progress: bool = True,
    checkpoint: Checkpoint | None = None,
) -> list[dict[str, float]]:
    """Train `network` in place as its settings say (lessons 08 and 12). Labels count from 0.

    Returns the mean loss, and the validation accuracy, over each tenth of the run.
    """
    settings, device = network.settings, choose_device(device)
    objective = Objective(network, class_attributes)
    _measure_data(network.cpu(), inputs, labels)
    move(objective.train(), device)
    optimisers = Optimisers(network, device)

    with seeded(settings.seed + processes.rank):
        run = checkpoint.restore(optimisers, device) if checkpoint else Progress()
        batches = training_batches(inputs, labels, settings, device, start=run.update)
        hidden = not progress or processes.rank > 0
        bar = tqdm(batches, "Training", settings.updates, initial=run.update, disable=hidden)
        shared = None
        for x, y in bar:
            play = run.update >= optimisers.first_game
            if shared is None or run.update == optimisers.first_game:
                shared = _across_processes(objective)
            loss = shared(x, y, play)
            optimisers.step(loss, play)

            run.update += 1
            run.losses.append(loss.detach())
            if (settings.updates - run.update) % math.ceil(settings.updates / REPORTS) == 0:
                bar.set_postfix(_report(network, run, validation))
            if checkpoint and (checkpoint.is_due() or run.update == settings.updates):
                checkpoint.save(optimisers, run, device)
    network.eval()
    return run.history


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed torch for a while, and then give the caller's random stream back."""
    with torch.random.fork_rng([torch.cuda.current_device()] if torch.cuda.is_available() else []):
        torch.manual_seed(seed)
        yield


def _measure_data(network: nn.Module, inputs: Inputs, labels: NDArray[np.intp]) -> None:
    for module in network.modules():
        if isinstance(module, Standardise):
            module.fit(torch.as_tensor(inputs), torch.as_tensor(labels))
    if isinstance(network, RDTC):
        prior = network.questioner.tally.prior
        prior.copy_(torch.tensor(np.bincount(labels, minlength=len(prior)) / len(labels)))


def _across_processes(objective: Objective) -> nn.Module:
    """Averages the gradients. It learns once which weights have one, so games need a new one."""
    if processes.count == 1:
        return objective
    return DistributedDataParallel(objective, static_graph=True)


def _report(
    network: RDTC | SoftmaxNetwork, run: Progress, validation: Validation | None
) -> dict[str, str]:
    """The only place where training waits for a number from the device."""
    processes.copy_from_first(network.buffers())  # each process has its own batch statistics
    report = {"loss": processes.total(torch.stack(run.losses).mean()).item() / processes.count}
    if not math.isfinite(report["loss"]):
        raise FloatingPointError("The loss is no longer finite. Lower the learning rate.")
    if validation:
        inputs, labels = validation
        report["accuracy"] = float(np.mean(final_guesses(network, inputs) == labels))
        network.train()
    run.history.append({"update": run.update, **report})
    run.losses.clear()
    return {name: f"{value:.3f}" for name, value in report.items()}
