"""Depth images of a simple posed figure, with the body part at every pixel (lesson 04)."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

PARTS = ("head", "torso", "upper arm", "forearm", "thigh", "shin")
BACKGROUND = -1
SIDE = 96
FOCAL_LENGTH = 108  # something 1 metre long and 1 metre away spans this many pixels
WALL = 6.0  # metres from the camera
NOISE = 0.01  # metres

Floats = NDArray[np.float64]


def make_depth_figures(n: int = 200, seed: int = 0) -> tuple[Floats, NDArray[np.intp]]:
    """Depths in metres and positions in `PARTS`, both of shape (n, SIDE, SIDE). Lesson 04.

    Each figure has its own pose and stands 2.6 to 4 metres away, so it looks larger or smaller.
    The pixels around it have the depth `WALL` and the part `BACKGROUND`.
    """
    rng = np.random.default_rng(seed)
    depths = np.full((n, SIDE, SIDE), WALL)
    parts = np.full((n, SIDE, SIDE), BACKGROUND, dtype=np.intp)
    pixels = np.arange(SIDE) - (SIDE - 1) / 2
    for depth, part in zip(depths, parts, strict=True):
        distance = rng.uniform(2.6, 4.0)
        metres = pixels * distance / FOCAL_LENGTH
        across, down = metres - rng.uniform(-0.2, 0.2), metres[:, None]
        for name, start, end, radius in _pose(rng):
            surface = distance + _rod_surface(across, down, start, end, radius)
            in_front = surface < depth
            depth[in_front], part[in_front] = surface[in_front], PARTS.index(name)
        depth += rng.normal(0, NOISE, depth.shape) * (part != BACKGROUND)
    return depths, parts


def _pose(rng: np.random.Generator) -> Iterator[tuple[str, Floats, Floats, float]]:
    """Rods as (part, start, end, radius). A point is metres across, down and away from the hips."""
    lean = rng.uniform(-0.2, 0.2)
    up, sideways = -_direction(lean, 0), _direction(lean + np.pi / 2, 0)
    yield "head", 0.63 * up, 0.68 * up, 0.11
    for side in (-1, 1):
        hip, shoulder = 0.09 * side * sideways, 0.47 * up + 0.2 * side * sideways
        yield "torso", 0.7 * hip + 0.05 * up, 0.8 * hip + 0.43 * up, 0.12
        swing = rng.uniform(0.2, 2.4)
        elbow = shoulder + 0.3 * _direction(side * swing, rng.uniform(0, 0.6))
        hand = elbow + 0.34 * _direction(side * (swing + rng.uniform(-1.8, 1.4)), rng.uniform(0, 1))
        yield "upper arm", shoulder, elbow, 0.06
        yield "forearm", elbow, hand, 0.05
        swing = rng.uniform(-0.05, 0.7)
        knee = hip + 0.45 * _direction(side * swing, rng.uniform(0, 0.6))
        foot = knee + 0.45 * _direction(side * (swing - rng.uniform(0, 0.7)), rng.uniform(-0.5, 0))
        yield "thigh", hip, knee, 0.085
        yield "shin", knee, foot, 0.06


def _direction(swing: float, reach: float) -> Floats:
    """Straight down, swung sideways and then lifted towards the camera, in radians."""
    return np.array([np.sin(swing) * np.cos(reach), np.cos(swing) * np.cos(reach), -np.sin(reach)])


def _rod_surface(across: Floats, down: Floats, start: Floats, end: Floats, radius: float) -> Floats:
    """How far behind the hips each pixel meets a round-ended rod; infinity where it misses."""
    x, y, (dx, dy, dz) = across - start[0], down - start[1], end - start
    along = np.clip((x * dx + y * dy) / (dx**2 + dy**2), 0, 1)
    bulge_squared = radius**2 - (x - along * dx) ** 2 - (y - along * dy) ** 2
    return np.where(bulge_squared > 0, start[2] + along * dz - np.sqrt(abs(bulge_squared)), np.inf)
