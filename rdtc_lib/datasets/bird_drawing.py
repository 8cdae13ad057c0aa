"""Paints one bird from its traits. All chance comes from the seed, and none depends on a trait."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageDraw

PAINT = {
    "red": (214, 48, 42),
    "yellow": (246, 204, 48),
    "blue": (52, 112, 214),
    "brown": (140, 92, 52),
    "black": (34, 32, 38),
    "white": (246, 244, 236),
    "green": (44, 150, 84),
    "orange": (250, 132, 20),
    "grey": (104, 104, 112),
}
SKIES = np.array([(168, 204, 232), (200, 218, 226), (226, 204, 184), (170, 200, 176)])
OUTLINE = (44, 38, 40)
OVERSAMPLING = 3

# Where a leaf must fall to hide a part, and its radius. The bird faces right; y points down.
HIDING_PLACES = {
    "crest": (0.26, -0.72, 0.25),
    "bill": (0.80, -0.33, 0.27),
    "tail": (-0.76, 0.42, 0.33),
    "legs": (0.02, 0.72, 0.22),
}
BILLS = {
    "short": [(0.60, -0.45), (0.82, -0.34), (0.60, -0.23)],
    "long": [(0.60, -0.41), (1.08, -0.31), (0.60, -0.27)],
    "hooked": [(0.58, -0.50), (0.80, -0.49), (0.93, -0.36), (0.88, -0.10), (0.78, -0.27),
               (0.58, -0.22)],
}  # fmt: skip
TAILS = {
    "pointed": [(-0.36, 0.06), (-0.78, 0.30), (-1.05, 0.58), (-0.68, 0.50), (-0.30, 0.36)],
    "forked": [(-0.36, 0.06), (-1.08, 0.20), (-0.66, 0.36), (-0.84, 0.78), (-0.30, 0.36)],
}
CREST = [(0.14, -0.46), (-0.04, -0.76), (0.20, -0.70), (0.16, -0.96), (0.36, -0.76),
         (0.44, -0.92), (0.54, -0.56)]  # fmt: skip
WING = [(0.10, -0.04), (0.00, -0.14), (-0.18, -0.14), (-0.40, -0.02), (-0.70, 0.30),
        (-0.34, 0.34), (-0.08, 0.28), (0.08, 0.14)]  # fmt: skip
_ANGLES = np.linspace(0, 2 * np.pi, 20, endpoint=False)
CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
LEAF = np.column_stack([1.9 * CIRCLE[:, 0], 1.15 * CIRCLE[:, 1] * np.abs(CIRCLE[:, 1])])
LEAF_VEINS = np.array([
    [(-2.6, 0.2), (-1.7, 0), (1.6, 0)],
    [(-0.2, -0.8), (-0.9, 0), (-0.2, 0.8)],
    [(0.7, -0.6), (0.1, 0), (0.7, 0.6)],
])  # fmt: skip


class _Brush:
    """Draws in the bird's own coordinates, under a random pose and light."""

    def __init__(self, canvas: Image.Image, rng: np.random.Generator) -> None:
        self.draw = ImageDraw.Draw(canvas)
        self.scale = canvas.width * rng.uniform(0.36, 0.45)
        tilt, facing = rng.uniform(-0.3, 0.3), rng.choice([-1, 1])
        cos, sin = np.cos(tilt), np.sin(tilt)
        self.pose = self.scale * np.array([[facing * cos, sin], [-facing * sin, cos]])
        self.centre = canvas.width * (0.5 + rng.uniform(-0.06, 0.06, 2))
        self.light = (rng.uniform(0.85, 1.1) * rng.uniform(0.96, 1.04, 3)).tolist()

    def shape(self, points: ArrayLike, colour: tuple[int, ...], outline: bool = True) -> None:
        self.draw.polygon(self._place(points), self._lit(colour), OUTLINE if outline else None)

    def oval(self, x: float, y: float, radii: ArrayLike, colour: tuple[int, ...]) -> None:
        self.shape(CIRCLE * radii + (x, y), colour)

    def stroke(self, points: ArrayLike, colour: tuple[int, ...], width: float) -> None:
        self.draw.line(self._place(points), self._lit(colour), round(width * self.scale))

    def _place(self, points: ArrayLike) -> list[float]:
        return (np.asarray(points) @ self.pose + self.centre).ravel().tolist()

    def _lit(self, colour: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(min(255, int(c * light)) for c, light in zip(colour, self.light, strict=True))


def draw_bird(
    traits: Mapping[str, str], seed: int, hidden: str | None = None, size: int = 64
) -> NDArray[np.uint8]:
    """A (size, size, 3) picture. A leaf covers the `hidden` part, if one is named."""
    rng = np.random.default_rng(seed)
    canvas = _scenery(size * OVERSAMPLING, rng)
    brush = _Brush(canvas, rng)
    brush.stroke([(-2, rng.uniform(0.8, 1.0)), (0, 0.9), (2, 0.86)], (112, 86, 62), 0.09)
    _paint_bird(brush, traits)
    if hidden:
        x, y, radius = HIDING_PLACES[hidden]
        brush.shape(radius * LEAF + (x, y), (110, 150, 70))
        for vein in LEAF_VEINS:
            brush.stroke(radius * vein + (x, y), (66, 100, 44), 0.03)
    picture = np.asarray(canvas.reduce(OVERSAMPLING))
    noise = rng.uniform(2, 8) * rng.standard_normal(picture.shape, dtype=np.float32)
    return (picture + noise).clip(0, 255).astype(np.uint8)


def _scenery(side: int, rng: np.random.Generator) -> Image.Image:
    """Sky and out-of-focus foliage: a few random colours, stretched."""
    patches = rng.choice(SKIES) + rng.normal(0, 8, (5, 5, 1))
    foliage = (rng.random((5, 5, 1)) < rng.uniform(0, 0.4)) * rng.uniform(0.3, 0.8)
    patches += foliage * (rng.uniform((90, 130, 70), (150, 175, 120)) - patches)
    small = Image.fromarray(patches.clip(0, 255).astype(np.uint8))
    return small.resize((side // 4,) * 2, Image.Resampling.BICUBIC).resize(
        (side, side), Image.Resampling.NEAREST
    )


def _paint_bird(brush: _Brush, traits: Mapping[str, str]) -> None:
    body, wing, head = (PAINT[traits[part]] for part in ("body", "wing", "head"))
    for x in (-0.10, 0.12):
        leg = [(x, 0.45), (x - 0.04, 0.66), (x, 0.85), (x + 0.14, 0.85)]
        brush.stroke(leg, PAINT[traits["legs"]], 0.075)
    brush.shape(TAILS[traits["tail"]], PAINT["grey"])
    brush.shape(CIRCLE @ [(0.55, -0.16), (0.11, 0.40)] + (0, 0.14), body)
    if traits["breast"] == "striped":
        for x, y in [(0.24, 0.06), (0.18, 0.21), (0.06, 0.36)]:
            brush.stroke([(x, y), (x + 0.27, y + 0.03)], OUTLINE, 0.07)
    brush.shape(WING, wing)
    if traits["wing bar"] == "present":
        brush.stroke([(-0.27, -0.07), (-0.17, 0.28)], (250, 226, 150), 0.11)
    if traits["crest"] == "present":
        brush.shape(CREST, head)
    brush.shape(BILLS[traits["bill"]], (232, 160, 60))
    brush.oval(0.36, -0.35, 0.29, head)
    if traits["collar"] == "present":
        brush.stroke([(0.07, -0.27), (0.24, -0.11), (0.52, -0.10)], (140, 70, 170), 0.12)
    brush.oval(0.46, -0.41, 0.08, PAINT["white"])
    brush.oval(0.47, -0.41, 0.04, PAINT["black"])
