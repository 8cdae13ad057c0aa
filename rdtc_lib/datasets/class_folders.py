"""The image files in a subfolder for each class, and their split into training and test."""

import os
import unicodedata
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from rdtc_lib.datasets.images import ImageFiles, PathList, Split

IMAGE_SUFFIXES = (
    ".avif", ".bmp", ".gif", ".heic", ".heif", ".jfif", ".jpeg", ".jpg", ".png", ".ppm",
    ".tif", ".tiff", ".webp",
)  # fmt: skip
SYSTEM_FOLDERS = {"__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information"}
HELD_OUT_EVERY = 5

ClassFiles = dict[str, list[str]]


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name in SYSTEM_FOLDERS


def subfolders(folder: Path) -> list[Path]:
    with os.scandir(folder) as entries:
        return sorted(Path(e) for e in entries if e.is_dir() and not _is_hidden(e.name))


def image_files(folder: str | Path) -> Iterator[str]:
    """The images in a folder and in the folders inside it, in order of name."""
    with os.scandir(folder) as entries:
        visible = [entry for entry in entries if not _is_hidden(entry.name)]
    for entry in sorted(visible, key=lambda entry: os.path.normcase(entry.name)):
        if entry.is_dir(follow_symlinks=False):
            yield from image_files(entry.path)
        elif entry.name.lower().endswith(IMAGE_SUFFIXES):
            yield entry.path


def class_files(folder: Path) -> ClassFiles:
    classes: ClassFiles = {}
    for subfolder in subfolders(folder):
        if not (files := list(image_files(subfolder))):
            raise ValueError(f"The class folder {subfolder} holds no images.")
        classes.setdefault(unicodedata.normalize("NFC", subfolder.name), []).extend(files)
    if not classes:
        raise ValueError(f"{folder} has no subfolders. Put each class's images in its own.")
    return classes


def hold_out(classes: ClassFiles) -> tuple[ClassFiles, ClassFiles]:
    rng = np.random.default_rng(0)
    train, test = {}, {}
    for name, files in classes.items():
        if len(files) < 2:
            folder = Path(files[0]).parent
            raise ValueError(f"{folder} holds one image; training and testing need two.")
        shuffled = [files[index] for index in rng.permutation(len(files))]
        n_test = max(1, len(files) // HELD_OUT_EVERY)
        test[name], train[name] = shuffled[:n_test], shuffled[n_test:]
    return train, test


def as_split(classes: ClassFiles, size: int) -> Split:
    paths = PathList([path for files in classes.values() for path in files])
    labels = np.repeat(list(classes), [len(files) for files in classes.values()])
    return Split(ImageFiles(paths, size), labels)
