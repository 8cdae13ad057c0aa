"""From a loss to new weights: AdamW on a one-cycle schedule, for each of the two players."""

from typing import Any

import torch
from torch import Tensor

from rdtc_lib.neural import devices
from rdtc_lib.neural.baseline import SoftmaxNetwork
from rdtc_lib.neural.network import RDTC

QUESTIONER_LEARNING_RATE, QUESTIONER_WEIGHT_DECAY = 1e-2, 0.01
WARM_UP_SHARE = 0.2
SHORTEST_CYCLE = 10  # OneCycleLR divides by zero if its warm-up is a single update


class OneCycle:
    """AdamW, with each group's learning rate rising to its peak and falling back."""

    def __init__(self, groups: list[tuple[list[Any], float]], decay: float, length: int) -> None:
        self.adam = torch.optim.AdamW(
            [{"params": group} for group, _ in groups], weight_decay=decay, fused=True
        )
        self.peaks, self.length = [peak for _, peak in groups], max(length, SHORTEST_CYCLE)
        self.go_to(0)

    def go_to(self, update: int) -> None:
        self.schedule = torch.optim.lr_scheduler.OneCycleLR(
            self.adam, self.peaks, self.length, pct_start=WARM_UP_SHARE, last_epoch=update - 1
        )


class Optimisers:
    """The observer's optimiser and, from update `first_game` on, the questioner's."""

    def __init__(self, network: RDTC | SoftmaxNetwork, device: torch.device) -> None:
        settings, self.network = network.settings, network
        seer = network.observer if isinstance(network, RDTC) else network
        backbone = [p for name, p in seer.named_parameters() if name.startswith("backbone")]
        head = [p for name, p in seer.named_parameters() if not name.startswith("backbone")]
        if isinstance(network, RDTC) and network.scaffold:
            head += network.scaffold.parameters()
        seeing = [(backbone, settings.backbone_learning_rate), (head, settings.learning_rate)]
        self.cycles = [OneCycle(seeing, settings.weight_decay, settings.updates)]
        self.first_game, self.clipped = settings.updates, list[Tensor]()
        if isinstance(network, RDTC):
            self.first_game = int(settings.recipe.head_start * settings.updates)
            self.clipped += network.questioner.parameters()
            asking = [([*self.clipped, network.log_temperature], QUESTIONER_LEARNING_RATE)]
            games = settings.updates - self.first_game
            self.cycles.append(OneCycle(asking, QUESTIONER_WEIGHT_DECAY, games))
        # Small gradients vanish in fp16 unless the loss is scaled up first. bf16 has the range.
        needs_scaling = bool(backbone) and devices.half_type(device) == torch.float16
        self.scaler = torch.GradScaler(device.type, enabled=needs_scaling)

    def step(self, loss: Tensor, played: bool) -> None:
        self.network.zero_grad()
        if loss.requires_grad:
            self.scaler.scale(loss).backward()
        if played:
            self.scaler.unscale_(self.cycles[1].adam)
            torch.nn.utils.clip_grad_norm_(self.clipped, 1.0)
        for cycle in self.cycles[: 1 + played]:
            self.scaler.step(cycle.adam)
            cycle.schedule.step()
        self.scaler.update()

    def moments(self) -> dict[str, Tensor]:
        """Adam's running averages, named "player/parameter/kind"."""
        return {
            f"{player}/{parameter}/{kind}": tensor
            for player, cycle in enumerate(self.cycles)
            for parameter, state in cycle.adam.state_dict()["state"].items()
            for kind, tensor in state.items()
        }

    def restore(self, moments: dict[str, Tensor], update: int) -> None:
        states = [cycle.adam.state_dict() for cycle in self.cycles]
        for name, tensor in moments.items():
            player, parameter, kind = name.split("/")
            states[int(player)]["state"].setdefault(int(parameter), {})[kind] = tensor
        steps_taken = update, max(0, update - self.first_game)
        for cycle, state, steps in zip(self.cycles, states, steps_taken, strict=False):
            cycle.adam.load_state_dict(state)
            cycle.go_to(steps)
            for weights, kept in cycle.adam.state.items():
                # Fused Adam needs these laid out as their parameter is, channels last or not.
                for kind in ("exp_avg", "exp_avg_sq"):
                    kept[kind] = torch.empty_like(weights).copy_(kept[kind])
