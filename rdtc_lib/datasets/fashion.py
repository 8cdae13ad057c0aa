"""A small part of Fashion-MNIST: real photos, with no attributes."""

from numbers import Integral

import numpy as np
from PIL import Image

from rdtc_lib.datasets.builtin import DATA_FOLDER
from rdtc_lib.datasets.images import ImageData, Split

FASHION_FILE = DATA_FOLDER / "fashion_mnist.npz"


def load_fashion(size: int = 28) -> ImageData:
    """800 training and 200 test images of each of ten kinds of clothing. Lesson 07.

    The photos are grey, so the three channels are equal. They are stored at 28 × 28 pixels.
    """
    if not isinstance(size, Integral) or size < 1:
        raise ValueError(f"size must be a whole number of pixels, at least 1, not {size!r}.")

    def split(name: str) -> Split:
        grey = stored[f"{name}_images"]
        if size != grey.shape[1]:
            grey = np.stack([Image.fromarray(image).resize((size, size)) for image in grey])
        return Split(np.stack([grey] * 3, axis=-1), stored[f"{name}_labels"])

    with np.load(FASHION_FILE) as stored:
        return ImageData(split("train"), split("test"))
