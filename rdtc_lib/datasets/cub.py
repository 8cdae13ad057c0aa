"""CUB-200-2011 (Wah et al., 2011) in the layout that its archive unpacks to."""

import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rdtc_lib.datasets.images import ImageData, ImageFiles, Split

# Values that do not fit "Is the <property> <value>?".
IRREGULAR_QUESTIONS = {
    "bill_length": "Is the bill {}?",
    "shape": "Is the body shape {}?",
    "size": "Is the bird {}?",
    "head_pattern::eyebrow": "Does the head have an eyebrow?",
    "head_pattern::eyering": "Does the head have an eye ring?",
    "head_pattern::eyeline": "Does the head have an eye line?",
    "head_pattern::malar": "Does the head have a cheek (malar) stripe?",
    "bill_shape::hooked_seabird": "Is the bill hooked like a seabird's?",
    "bill_shape::dagger": "Is the bill shaped like a dagger?",
    "bill_shape::needle": "Is the bill shaped like a needle?",
    "bill_shape::cone": "Is the bill shaped like a cone?",
    "bill_length::about_the_same_as_head": "Is the bill about as long as the head?",
}


def cub_question(attribute: str) -> str:
    """'has_wing_color::black' as 'Is the wing colour black?'."""
    key = attribute.removeprefix("has_")
    part, _, value = key.partition("::")
    subject = part.replace("_", " ").replace("color", "colour")
    value = re.sub(r"[-_](wings|tail|pattern)$", "", value).replace("_-_", "–").replace("_", " ")
    value = value.replace("than head", "than the head").replace("colored", "coloured")
    template = IRREGULAR_QUESTIONS.get(key) or IRREGULAR_QUESTIONS.get(part)
    return template.format(value) if template else f"Is the {subject} {value}?"


def find_cub(folder: Path) -> Path | None:
    """The folder that holds CUB's lists: this one or `CUB_200_2011` in it, if either."""
    candidates = (folder, folder / "CUB_200_2011")
    return next((root for root in candidates if (root / "image_class_labels.txt").is_file()), None)


def load_cub(root: Path, size: int) -> ImageData:
    """The official split, and attributes, of those species whose image folders are present."""
    files = _read_list(root / "images.txt")
    species = _read_list(root / "classes.txt")
    species_of = _read_list(root / "image_class_labels.txt", ids=files, values=species)
    is_train = _read_list(root / "train_test_split.txt", ids=files, values={"0": "", "1": ""})
    names = {
        number: folder.partition(".")[2].replace("_", " ")
        for number, folder in species.items()
        if (root / "images" / folder).is_dir()
    }
    if not names:
        raise ValueError(f"{root / 'images'} holds none of the folders named in classes.txt.")

    def split(flag: str) -> Split:
        ids = [i for i in files if is_train[i] == flag and species_of[i] in names]
        paths = [root / "images" / files[i] for i in ids]
        return Split(ImageFiles(paths, size), np.array([names[species_of[i]] for i in ids]))

    questions = [cub_question(name) for name in _read_list(_attribute_list(root)).values()]
    table = _read_table(root, shape=(len(species), len(questions)))
    rows = [int(number) - 1 for number in sorted(names, key=names.__getitem__)]
    return ImageData(split("1"), split("0"), table[rows], questions)


def _attribute_list(root: Path) -> Path:
    places = [root.resolve().parent, root / "attributes", root]
    for place in places:
        if (place / "attributes.txt").is_file():
            return place / "attributes.txt"
    raise FileNotFoundError(f"attributes.txt is in none of {', '.join(map(str, places))}.")


def _read_list(
    path: Path, ids: dict[str, str] | None = None, values: dict[str, str] | None = None
) -> dict[str, str]:
    """Lines of '<id> <value>', which must cover `ids` and keep to `values`."""
    entries = {}
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    for number, line in enumerate(text.splitlines(), start=1):
        match line.split():
            case []:
                continue
            case [key, value] if key.isdigit() and (values is None or value in values):
                entries[key] = value
            case _:
                raise ValueError(f"{path}, line {number}, is not as CUB has it: {line[:60]!r}.")
    if not entries:
        raise ValueError(f"{path} is empty.")
    if missing := [key for key in ids or () if key not in entries]:
        raise ValueError(f"{path} has no line for image {missing[0]}.")
    return entries


def _read_table(root: Path, shape: tuple[int, int]) -> NDArray[np.bool_]:
    path = root / "attributes" / "class_attribute_labels_continuous.txt"
    try:
        percent = np.loadtxt(path, encoding="utf-8-sig", ndmin=2)
    except ValueError as error:
        raise ValueError(f"{path} is not a table of numbers: {error}") from error
    if percent.shape != shape:
        raise ValueError(f"{path} has shape {percent.shape}; CUB's lists call for {shape}.")
    return percent >= percent.max() / 2
