"""The one training loop, for features and images, named and unnamed questions, either recipe."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from tqdm.auto import tqdm

from rdtc_lib.neural.devices import choose_device
from rdtc_lib.neural.inputs import Inputs
from rdtc_lib.neural.loss import rdtc_loss
from rdtc_lib.neural.network import RDTC
from rdtc_lib.neural.observer import Standardise
from rdtc_lib.neural.running import staged_guesses

REPORTS = 10
QUESTIONER_LEARNING_RATE, QUESTIONER_WEIGHT_DECAY = 1e-2, 0.01
WARM_UP_SHARE = 0.2
TALLY_SHARE = 1 / 15  # the tally remembers about this much of the run


def train(
    network: RDTC,
    inputs: Inputs,
    labels: NDArray[np.intp],
    class_attributes: NDArray[np.bool_] | None = None,
    validation: tuple[Inputs, NDArray[np.intp]] | None = None,
    device: str | torch.device = "auto",
    progress: bool = True,
) -> list[dict[str, float]]:
    """Train `network` in place as its settings say (lesson 08). Labels are numbered from 0.

    Returns the mean loss, and the validation accuracy, over each tenth of the run.
    """
    settings, tally, device = network.settings, network.questioner.tally, choose_device(device)
    if settings.attribute_weight and class_attributes is None:
        raise ValueError("attribute_weight above 0 needs class_attributes.")
    for module in network.modules():
        if isinstance(module, Standardise):
            module.fit(torch.as_tensor(inputs))
    tally.prior.copy_(torch.tensor(np.bincount(labels, minlength=len(tally.prior)) / len(labels)))
    network.to(device)
    attributes = None
    if class_attributes is not None:
        attributes = torch.tensor(class_attributes, dtype=torch.float32, device=device)
    optimiser, schedule = _optimiser(network)
    batches = _batches(len(labels), settings.batch_size, np.random.default_rng(settings.seed))
    keep = math.exp(-1 / (TALLY_SHARE * settings.updates))

    history, losses = [], []
    with seeded(settings.seed), tqdm(range(settings.updates), "Training", disable=not progress) as bar:
        network.train()
        for update, rows in zip(bar, batches, strict=False):
            x, y = (torch.as_tensor(part[rows]).to(device) for part in (inputs, labels))
            logits, game = network(x, play=update % settings.recipe.play_every == 0)
            tally.count(logits > 0, y, keep)
            loss = rdtc_loss(network, logits, game, y, attributes)
            optimiser.zero_grad()
            if loss.requires_grad:
                loss.backward()
            torch.nn.utils.clip_grad_norm_(network.questioner.parameters(), 1.0)
            optimiser.step()
            schedule.step()

            if game is not None:
                losses.append(loss.detach())
            left = settings.updates - 1 - update
            if losses and left % math.ceil(settings.updates / REPORTS) == 0:
                history.append({"update": update + 1, **_report(network, losses, validation)})
                bar.set_postfix({name: f"{v:.3f}" for name, v in list(history[-1].items())[1:]})
                losses = []
                network.train()
    network.eval()
    return history


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed torch for a while, and then give the caller's random stream back."""
    with torch.random.fork_rng(range(torch.cuda.device_count())):
        torch.manual_seed(seed)
        yield


def _batches(n_rows: int, batch_size: int, rng: np.random.Generator) -> Iterator[NDArray[np.intp]]:
    """Shuffled passes without end. Leftover rows are shared out, so no batch is a single row."""
    while True:
        yield from np.array_split(rng.permutation(n_rows), max(1, round(n_rows / batch_size)))


def _optimiser(network: RDTC) -> tuple[torch.optim.Optimizer, Any]:
    settings, observer = network.settings, dict(network.observer.named_parameters())
    groups: list[dict[str, Any]] = [
        {
            "params": [p for name, p in observer.items() if name.startswith("backbone")],
            "lr": settings.backbone_learning_rate,
        },
        {
            "params": [p for name, p in observer.items() if not name.startswith("backbone")],
            "lr": settings.learning_rate,
        },
        {
            "params": [*network.questioner.parameters(), network.log_temperature],
            "lr": QUESTIONER_LEARNING_RATE,
            "weight_decay": QUESTIONER_WEIGHT_DECAY,
        },
    ]
    optimiser = torch.optim.AdamW(groups, weight_decay=settings.weight_decay, fused=True)
    peaks = [group["lr"] for group in groups]
    # OneCycleLR divides by zero on a run of a very few updates.
    length = max(settings.updates, 10)
    return optimiser, torch.optim.lr_scheduler.OneCycleLR(
        optimiser, peaks, length, pct_start=WARM_UP_SHARE
    )


def _report(
    network: RDTC, losses: list[torch.Tensor], validation: tuple[Inputs, NDArray[np.intp]] | None
) -> dict[str, float]:
    report = {"loss": torch.stack(losses).mean().item()}
    if not math.isfinite(report["loss"]):
        raise FloatingPointError("The loss is no longer finite. Lower the learning rate.")
    if validation:
        inputs, labels = validation
        report["accuracy"] = float(np.mean(staged_guesses(network, inputs)[:, -1] == labels))
    return report
