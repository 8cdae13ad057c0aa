"""Remake data/fashion_mnist.npz from the four files of Fashion-MNIST.

python tools/make_fashion_subset.py [FOLDER]     (by default, where Debian's package puts them)
"""

import argparse
import gzip
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rdtc_lib.datasets.fashion import FASHION_FILE

DEBIAN_FOLDER = Path("/usr/share/datasets/fashion-mnist")
# In the order of the official labels, 0 to 9.
CLASSES = (
    "T-shirt/top",
    "Trouser",
    "Pullover",
    "Dress",
    "Coat",
    "Sandal",
    "Shirt",
    "Sneaker",
    "Bag",
    "Ankle boot",
)
SPLITS = {"train": ("train", 800), "test": ("t10k", 200)}  # file prefix, images of each class


def read_idx(path: Path) -> NDArray[np.uint8]:
    """An IDX file: 4 bytes that end in the number of axes, each axis's length, then the data."""
    content = gzip.decompress(path.read_bytes())
    shape = np.frombuffer(content, ">u4", count=content[3], offset=4)
    return np.frombuffer(content, np.uint8, offset=4 + shape.nbytes).reshape(shape)


def first_of_each_class(folder: Path) -> dict[str, NDArray]:
    arrays = {}
    for split, (prefix, each) in SPLITS.items():
        labels = read_idx(folder / f"{prefix}-labels-idx1-ubyte.gz")
        rows = np.sort([np.flatnonzero(labels == c)[:each] for c in range(len(CLASSES))], axis=None)
        arrays[f"{split}_images"] = read_idx(folder / f"{prefix}-images-idx3-ubyte.gz")[rows]
        arrays[f"{split}_labels"] = np.array(CLASSES)[labels[rows]]
    return arrays


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=DEBIAN_FOLDER)
    try:
        arrays = first_of_each_class(parser.parse_args().folder)
    except FileNotFoundError as error:
        parser.error(f"{error.filename} is missing. Name the folder of Fashion-MNIST's .gz files.")
    np.savez_compressed(FASHION_FILE, **arrays)
    print(f"{FASHION_FILE.name}: {FASHION_FILE.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
