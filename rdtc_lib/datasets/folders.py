"""A folder of images with a subfolder for each class."""

import unicodedata
from pathlib import Path

import numpy as np

from rdtc_lib.datasets.cub import find_cub, load_cub
from rdtc_lib.datasets.images import ImageData, ImageFiles, Split

# HEIC is listed so that phone photos Pillow cannot decode are reported, not passed over.
IMAGE_SUFFIXES = {
    ".avif", ".bmp", ".gif", ".heic", ".heif", ".jfif", ".jpeg", ".jpg", ".png", ".ppm",
    ".tif", ".tiff", ".webp",
}  # fmt: skip
TRAIN_FOLDERS = ("train", "training")
TEST_FOLDERS = ("test", "testing", "val", "valid", "validation")
HELD_OUT_EVERY = 5

ClassFiles = dict[str, list[Path]]


def load_images(folder: str | Path, size: int = 224) -> ImageData:
    """The data set in `folder`: CUB's layout, or a subfolder for each class.

    Class folders may sit inside `train/` and `test/` (or `val/`). Without a test folder, a
    fixed fifth of each class is held out. Images are read later, `size` pixels a side.
    """
    folder = Path(folder).expanduser()
    if not folder.is_dir():
        raise FileNotFoundError(f"{folder} is not a folder.")
    if cub := find_cub(folder):
        return load_cub(cub, size)

    train_folder, test_folder = _part(folder, TRAIN_FOLDERS), _part(folder, TEST_FOLDERS)
    names = {subfolder.name.lower() for subfolder in _subfolders(folder)}
    if not train_folder and (test_folder or names <= {*TRAIN_FOLDERS, *TEST_FOLDERS}) and names:
        raise ValueError(f"{folder} needs a subfolder for each class inside train/.")
    train = _class_files(train_folder or folder)
    if len(train) < 2:
        raise ValueError(f"{folder} holds one class, {next(iter(train))!r}; a tree needs two.")
    if test_folder:
        test = _class_files(test_folder)
        if unknown := sorted(test.keys() - train.keys()):
            raise ValueError(f"{test_folder} has classes that {train_folder} lacks: {unknown}.")
    else:
        train, test = _hold_out(train)
    return ImageData(_as_split(train, size), _as_split(test, size))


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX"


def _subfolders(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.is_dir() and not _is_hidden(path.name))


def _part(folder: Path, names: tuple[str, ...]) -> Path | None:
    """The first subfolder with one of these names and classes inside: a train can be a class."""
    found = {child.name.lower(): child for child in _subfolders(folder) if _subfolders(child)}
    return next((found[name] for name in names if name in found), None)


def _class_files(folder: Path) -> ClassFiles:
    classes = {}
    for subfolder in _subfolders(folder):
        files = sorted(
            path
            for path in subfolder.rglob("*")
            if path.suffix.lower() in IMAGE_SUFFIXES
            and not any(map(_is_hidden, path.relative_to(subfolder).parts))
        )
        if not files:
            raise ValueError(f"The class folder {subfolder} holds no images.")
        classes[unicodedata.normalize("NFC", subfolder.name)] = files
    if not classes:
        raise ValueError(f"{folder} has no subfolders. Put each class's images in its own.")
    return classes


def _hold_out(classes: ClassFiles) -> tuple[ClassFiles, ClassFiles]:
    rng = np.random.default_rng(0)
    train, test = {}, {}
    for name, files in classes.items():
        if len(files) < 2:
            raise ValueError(f"{files[0].parent} holds one image; training and testing need two.")
        shuffled = [files[index] for index in rng.permutation(len(files))]
        n_test = max(1, len(files) // HELD_OUT_EVERY)
        test[name], train[name] = shuffled[:n_test], shuffled[n_test:]
    return train, test


def _as_split(classes: ClassFiles, size: int) -> Split:
    paths = [path for files in classes.values() for path in files]
    labels = [name for name, files in classes.items() for _ in files]
    return Split(ImageFiles(paths, size), np.array(labels))
