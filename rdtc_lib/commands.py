"""What `rdtc train` and `rdtc explain` do."""

import hashlib
import tempfile
from pathlib import Path
from typing import Any

from tqdm.auto import trange

from rdtc_lib.datasets.birds import load_birds
from rdtc_lib.datasets.folders import load_images
from rdtc_lib.datasets.images import ImageData, ImageFiles
from rdtc_lib.neural import TrainedRDTC, fit_rdtc
from rdtc_lib.neural.backbones import DEFAULT_BACKBONE, SMALL_CNN
from rdtc_lib.neural.model_files import MODEL
from rdtc_lib.storage import read_document, write_document

FORMAT, VERSION, RECORD = "rdtc-run", 1, "run.json"
SMALLEST_SIZE, LARGEST_SIZE = 16, 1024
COUNTS = {"nodes": "{:.0f}", "questions": "{:.1f}"}


def train(
    data: str, out: Path, backbone: str | None, size: int | None, device: str, **options: Any
) -> None:
    drawn = data == "drawn-birds" and not Path(data).is_dir()
    backbone = backbone or (SMALL_CNN if drawn else DEFAULT_BACKBONE)
    size = size if size is not None else 64 if backbone == SMALL_CNN else 224
    if not SMALLEST_SIZE <= size <= LARGEST_SIZE:
        raise ValueError(f"--size must be from {SMALLEST_SIZE} to {LARGEST_SIZE}, not {size}.")
    images = load_birds(size=size) if drawn else load_images(data, size)
    request = {"data": _fingerprint(images), "backbone": backbone, "size": size, **options}
    if _is_finished(out, request):
        print(f"{out} already holds this run.")
        _print_figures(read_document(out / RECORD, FORMAT, VERSION)["test"])
        return

    print(
        f"{len(images.classes)} classes, {len(images.train):,} training images, "
        f"{len(images.test):,} test images, backbone {backbone}"
    )
    out.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=out).close()  # a folder that cannot be written to fails now
    model = fit_rdtc(
        images.train.images,
        images.train.labels,
        images.class_attributes,
        images.attribute_names,
        backbone=backbone,
        device=device,
        **options,
    )
    figures = model.evaluate(images.test.images, images.test.labels)
    if not _is_finished(out, request):  # another command may have used the folder meanwhile
        write_document(out / RECORD, FORMAT, VERSION, {"request": request, "test": figures})
        (out / "tree.svg").write_text(model.tree.to_svg(sideways=True, max_leaves=200), "utf-8")
        model.save(out)
    _print_figures(figures)
    print(f"Saved in {out}. Try: rdtc explain {out} IMAGE")


def explain(run: Path, images: list[Path], device: str) -> None:
    model = TrainedRDTC.load(run, device)
    if model.backbone is None:
        raise ValueError(f"{run} was trained on feature vectors, so it cannot read an image.")
    paths = model.explain(ImageFiles(images, model.backbone.size))
    print("\n\n".join(f"{image}\n{path}" for image, path in zip(images, paths, strict=True)))


def _is_finished(out: Path, request: dict[str, Any]) -> bool:
    """Whether `out` holds this very run. Anything else in it is left alone, with an error."""
    if not (out / RECORD).is_file():
        if out.exists() and (out.is_file() or any(out.glob("[!.]*"))):
            raise ValueError(f"{out} is not an empty folder. Pick a new --out.")
        return False
    earlier = read_document(out / RECORD, FORMAT, VERSION).get("request", {})
    if changed := [name for name in request if earlier.get(name) != request[name]]:
        raise ValueError(f"{out} holds a run with other {', '.join(changed)}. Pick a new --out.")
    return (out / MODEL).is_file()


def _fingerprint(data: ImageData) -> str:
    """A digest of every pixel, label and attribute.

    Making it reads each file, so an unreadable one is reported before any training.
    """
    digest = hashlib.sha256(repr(data.attribute_names).encode())
    if data.class_attributes is not None:
        digest.update(data.class_attributes.tobytes())
    for name, split in {"training": data.train, "test": data.test}.items():
        for row in trange(len(split), desc=f"Reading {name} images", delay=1):
            digest.update(split.images[row].tobytes() + split.labels[row].encode())
    return digest.hexdigest()


def _print_figures(figures: dict[str, float]) -> None:
    print("On the test images:")
    for name, value in figures.items():
        print(f"  {name:18}{COUNTS.get(name, '{:.1%}').format(value):>7}")
