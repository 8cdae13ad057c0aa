"""CIFAR-10 (Krizhevsky, 2009) as its Python archive unpacks, and as torchvision keeps it."""

import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from rdtc_lib.datasets.images import ImageData, ImageFiles, Split


@dataclass(frozen=True)
class SmallImages(ImageFiles):
    """Images held at their own small size, and enlarged when indexed. They share one path."""

    pixels: NDArray[np.uint8]

    def _read(self, row: int) -> NDArray[np.uint8]:
        return np.array(ImageOps.fit(Image.fromarray(self.pixels[row]), (self.size, self.size)))


def load_cifar10(root: Path, size: int) -> ImageData:
    """The files are pickles, which torchvision opens only if they have the published checksums."""
    from torchvision.datasets import CIFAR10

    class Batches(CIFAR10):
        base_folder = ""

    try:
        with warnings.catch_warnings(action="ignore"):  # NumPy warns of Python 2's pickles
            parts = [Batches(root, train=True), Batches(root, train=False)]
    except RuntimeError:
        raise ValueError(
            f"{root} is not CIFAR-10 as published: a file is missing or has another checksum. "
            'Unpack it again, or pass the name "cifar10" to download it.'
        ) from None
    train, test = (
        Split(SmallImages([root] * len(p), size, p.data), np.array(p.classes)[p.targets])
        for p in parts
    )
    return ImageData(train, test)
