"""The one training loop, for features and images, named and unnamed questions, either recipe."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from tqdm.auto import trange

from rdtc_lib.neural.devices import choose_device
from rdtc_lib.neural.inputs import Inputs
from rdtc_lib.neural.loss import rdtc_loss
from rdtc_lib.neural.network import RDTC
from rdtc_lib.neural.observer import Standardise
from rdtc_lib.neural.running import staged_guesses

REPORTS = 10
QUESTIONER_LEARNING_RATE, QUESTIONER_WEIGHT_DECAY = 1e-2, 0.01
WARM_UP_SHARE = 0.2
SHORTEST_CYCLE = 10  # OneCycleLR divides by zero if its warm-up is a single update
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
    for module in network.cpu().modules():
        if isinstance(module, Standardise):
            module.fit(torch.as_tensor(inputs), torch.as_tensor(labels))
    tally.prior.copy_(torch.tensor(np.bincount(labels, minlength=len(tally.prior)) / len(labels)))
    network.to(device)
    attributes = None
    if class_attributes is not None:
        attributes = torch.tensor(class_attributes, dtype=torch.float32, device=device)
    first_game = int(settings.recipe.head_start * settings.updates)
    observer_step, questioner_step = _optimisers(network, n_games=settings.updates - first_game)
    batches = _batches(len(labels), settings.batch_size, np.random.default_rng(settings.seed))
    keep = math.exp(-1 / (TALLY_SHARE * settings.updates))

    history, losses = [], []
    network.train()
    with (
        seeded(settings.seed),
        trange(settings.updates, desc="Training", disable=not progress) as bar,
    ):
        for update, rows in zip(bar, batches, strict=False):
            x, y = (torch.as_tensor(part[rows]).to(device) for part in (inputs, labels))
            logits, game = network(x, play=update >= first_game)
            tally.count(logits > 0, y, keep)
            loss = rdtc_loss(network, logits, game, y, attributes)
            network.zero_grad()
            if loss.requires_grad:
                loss.backward()
            observer_step()
            if game is not None:
                torch.nn.utils.clip_grad_norm_(network.questioner.parameters(), 1.0)
                questioner_step()

            losses.append(loss.detach())
            if (settings.updates - 1 - update) % math.ceil(settings.updates / REPORTS) == 0:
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
        yield from np.array_split(rng.permutation(n_rows), max(1, n_rows // batch_size))


def _optimisers(network: RDTC, n_games: int) -> tuple[Callable[[], None], Callable[[], None]]:
    """A function that updates the observer, and one that updates the questioner."""
    settings, observer = network.settings, dict(network.observer.named_parameters())
    backbone = [p for name, p in observer.items() if name.startswith("backbone")]
    head = [p for name, p in observer.items() if not name.startswith("backbone")]
    seeing = [(backbone, settings.backbone_learning_rate), (head, settings.learning_rate)]
    asking = [
        ([*network.questioner.parameters(), network.log_temperature], QUESTIONER_LEARNING_RATE)
    ]
    return (
        _one_cycle(seeing, settings.weight_decay, settings.updates),
        _one_cycle(asking, QUESTIONER_WEIGHT_DECAY, n_games),
    )


def _one_cycle(
    groups: list[tuple[list[Any], float]], weight_decay: float, length: int
) -> Callable[[], None]:
    """AdamW, with each group's learning rate rising to its peak and falling back."""
    optimiser = torch.optim.AdamW(
        [{"params": group} for group, _ in groups], weight_decay=weight_decay, fused=True
    )
    peaks = [peak for _, peak in groups]
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, peaks, max(length, SHORTEST_CYCLE), pct_start=WARM_UP_SHARE
    )

    def step() -> None:
        optimiser.step()
        schedule.step()

    return step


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
