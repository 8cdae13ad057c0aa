"""A folder of images: one of the benchmarks as it unpacks, or a subfolder for each class."""

from pathlib import Path

from rdtc_lib.datasets.awa2 import load_awa2
from rdtc_lib.datasets.cifar import load_cifar10
from rdtc_lib.datasets.class_folders import ClassFiles, as_split, class_files, hold_out, subfolders
from rdtc_lib.datasets.cub import load_cub
from rdtc_lib.datasets.imagenet import MAPPING, imagenet_images, named
from rdtc_lib.datasets.images import ImageData

TRAIN_FOLDERS = ("train", "training")
TEST_FOLDERS = ("test", "testing", "val", "valid", "validation")
# The folder that a benchmark unpacks to, a file that marks it, and its loader.
LAYOUTS = (
    ("CUB_200_2011", "image_class_labels.txt", load_cub),
    ("Animals_with_Attributes2", "predicates.txt", load_awa2),
    ("cifar-10-batches-py", "data_batch_1", load_cifar10),
)


def load_images(folder: str | Path, size: int = 224) -> ImageData:
    """The data set in `folder`: a benchmark, or a subfolder for each class (lesson 13).

    Class folders may sit inside `train/` and `test/` (or `val/`). Without a test folder, a
    fixed fifth of each class is held out. Images are read later, `size` pixels a side.
    """
    folder = Path(folder).expanduser()
    if not folder.is_dir():
        raise FileNotFoundError(f"{folder} is not a folder.")
    for name, marker, load in LAYOUTS:
        for root in (folder, folder / name):
            if (root / marker).is_file():
                return load(root, size)
    if (folder / MAPPING).is_file():
        train, test = (named(part, folder) for part in _train_and_test(imagenet_images(folder)))
    elif subfolders(folder) == [folder / folder.name]:  # as Windows unpacks photos.zip
        return load_images(folder / folder.name, size)
    else:
        train, test = _train_and_test(folder)
    return ImageData(as_split(train, size), as_split(test, size))


def _train_and_test(folder: Path) -> tuple[ClassFiles, ClassFiles]:
    train_folder, test_folder = _part(folder, TRAIN_FOLDERS), _part(folder, TEST_FOLDERS)
    names = {subfolder.name.lower() for subfolder in subfolders(folder)}
    if not train_folder and (test_folder or names <= {*TRAIN_FOLDERS, *TEST_FOLDERS}) and names:
        raise ValueError(f"{folder} needs a subfolder for each class inside train/.")
    train = class_files(train_folder or folder)
    if len(train) < 2:
        raise ValueError(
            f"{folder} holds one class, {next(iter(train))!r}; a tree needs two. "
            "If the classes are inside that folder, pass it instead."
        )
    if not test_folder:
        return hold_out(train)
    test = class_files(test_folder)
    if unknown := sorted(test.keys() - train.keys()):
        raise ValueError(f"{test_folder} has classes that {train_folder} lacks: {unknown}.")
    return train, test


def _part(folder: Path, names: tuple[str, ...]) -> Path | None:
    """The first subfolder with one of these names and classes inside: a train can be a class."""
    found = {child.name.lower(): child for child in subfolders(folder)}
    return next((found[name] for name in names if name in found and subfolders(found[name])), None)
