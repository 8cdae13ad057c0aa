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
from rdtc_lib.storage import read_document, write_document

FORMAT, VERSION, RECORD = "rdtc-run", 1, "run.json"
SMALLEST_SIZE, LARGEST_SIZE = 16, 1024
COUNTS = {"nodes": "{:.0f}", "questions": "{:.1f}"}


def train(
    data: str, out: Path, backbone: str | None, size: int | None, device: str, **options: Any
) -> None:
    drawn = data == "birds"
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
    out.parent.mkdir(parents=True, exist_ok=True)
    # Made now, so that a place that cannot be written to is found before the training.
    with tempfile.TemporaryDirectory(dir=out.parent, prefix=f".{out.name}.") as scratch:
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
        run = Path(scratch, "run")
        model.save(run)
        write_document(run / RECORD, FORMAT, VERSION, {"request": request, "test": figures})
        (run / "tree.svg").write_text(model.tree.to_svg(sideways=True, max_leaves=200), "utf-8")
        if out.exists():
            out.rmdir()
        run.rename(out)  # the run appears whole or not at all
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
    if (out / RECORD).is_file():
        earlier = read_document(out / RECORD, FORMAT, VERSION).get("request", {})
        if changed := [name for name in request if earlier.get(name) != request[name]]:
            raise ValueError(
                f"{out} holds a run with other {', '.join(changed)}. Pick a new --out."
            )
        return True
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise ValueError(f"{out} is not an empty folder. Pick a new --out.")
    return False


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
