"""Batches for training: their order, reading them ahead, and augmentation (lesson 12)."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import affine_grid, grid_sample

from rdtc_lib.neural import processes
from rdtc_lib.neural.inputs import Inputs
from rdtc_lib.neural.settings import Settings

READ_AHEAD = 3
SMALLEST_CROP, LARGEST_OVERHANG = 0.7, 0.1  # shares of a side


def training_batches(
    inputs: Inputs, labels: NDArray[np.intp], settings: Settings, device: torch.device, start: int
) -> Iterator[tuple[Tensor, Tensor]]:
    """This process's share of each batch, from update `start` to the last."""
    if min(settings.batch_size, len(labels)) < 2 * processes.count:
        raise ValueError(f"{processes.count} processes need a batch of two rows each, or more.")

    def read(rows: NDArray[np.intp]) -> list[Tensor]:
        mine = rows[processes.rank :: processes.count]
        batch = [torch.as_tensor(part[mine]) for part in (inputs, labels)]
        # From pinned memory, a copy to the card does not wait for the card.
        return [part.pin_memory() for part in batch] if device.type == "cuda" else batch

    def ahead(order: Iterator[NDArray[np.intp]]) -> Iterator[list[Tensor]]:
        # Threads, since Pillow decodes without the GIL and processes are fragile in notebooks.
        with ThreadPoolExecutor(READ_AHEAD) as pool:
            waiting = deque(pool.submit(read, rows) for rows in islice(order, READ_AHEAD))
            while waiting:
                waiting.extend(pool.submit(read, rows) for rows in islice(order, 1))
                yield waiting.popleft().result()

    order = islice(_shuffled(len(labels), settings), start, settings.updates)
    at_hand = isinstance(inputs, np.ndarray) and device.type == "cpu"
    for batch in map(read, order) if at_hand else ahead(order):
        x, y = (part.to(device, non_blocking=device.type == "cuda") for part in batch)
        yield augment(x) if settings.augment else x, y


def augment(images: Tensor) -> Tensor:
    """A random crop of each of (n, size, size, 3) images, mirrored half the time."""
    side, across, down, coin = torch.rand(4, len(images), device=images.device)
    side = SMALLEST_CROP + (1 - SMALLEST_CROP) * side
    room, zero = 1 - side + 2 * LARGEST_OVERHANG, torch.zeros_like(side)
    width = torch.where(coin < 0.5, -side, side)
    frames = [width, zero, (2 * across - 1) * room, zero, side, (2 * down - 1) * room]
    planes = images.permute(0, 3, 1, 2).float()
    grid = affine_grid(torch.stack(frames, 1).view(-1, 2, 3), list(planes.shape), False)
    crops = grid_sample(planes, grid, padding_mode="border", align_corners=False)
    return crops.permute(0, 2, 3, 1).contiguous()


def _shuffled(n_rows: int, settings: Settings) -> Iterator[NDArray[np.intp]]:
    """Passes without end. Leftover rows are shared out, so no batch is a single row."""
    rng = np.random.default_rng(settings.seed)
    while True:
        yield from np.array_split(rng.permutation(n_rows), max(1, n_rows // settings.batch_size))
