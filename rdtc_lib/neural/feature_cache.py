"""A frozen backbone sees each image once; its features are kept on disk."""

import hashlib
import os
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pooch
import safetensors.torch
import torch
from numpy.typing import NDArray
from tqdm.auto import tqdm

from rdtc_lib.datasets.images import ImageFiles
from rdtc_lib.neural.backbones import Backbone
from rdtc_lib.neural.devices import choose_device

BATCH_SIZE = 32


def cache_folder() -> Path:
    """`RDTC_CACHE` if it is set, else the system's usual place."""
    return Path(os.environ.get("RDTC_CACHE") or pooch.os_cache("rdtc"))


@torch.no_grad()
def extract_features(
    backbone: Backbone,
    images: NDArray[np.uint8] | ImageFiles,
    device: str | torch.device = "auto",
    progress: bool = True,
) -> NDArray[np.float32]:
    """A row of features for each image (lesson 12).

    An entry's key is a digest of the weights and of the very pixels that they see, so it cannot
    go stale. Each batch is committed alone, so an interrupted call carries on where it stopped.
    """
    weights = {name: tensor.contiguous() for name, tensor in backbone.state_dict().items()}
    digest = hashlib.sha256(backbone.name.encode() + safetensors.torch.save(weights)).hexdigest()
    device = choose_device(device)
    backbone.to(device).eval()
    features = np.empty((len(images), backbone.n_features), dtype=np.float32)
    cache_folder().mkdir(parents=True, exist_ok=True)
    with (
        closing(sqlite3.connect(cache_folder() / f"features-{digest[:32]}.sqlite")) as cache,
        tqdm(
            total=len(images), desc="Features", unit="image", disable=not progress, delay=1
        ) as bar,
    ):
        cache.execute("CREATE TABLE IF NOT EXISTS features (pixels BLOB PRIMARY KEY, row BLOB)")
        for start in range(0, len(images), BATCH_SIZE):
            batch = images[start : start + BATCH_SIZE]
            keys = [hashlib.sha256(image.tobytes()).digest() for image in batch]
            query = (
                f"SELECT pixels, row FROM features WHERE pixels IN ({','.join('?' * len(keys))})"
            )
            known = dict(cache.execute(query, keys))
            if new := [index for index, key in enumerate(keys) if key not in known]:
                rows = backbone(torch.from_numpy(batch[new]).to(device)).cpu().numpy()
                known |= {keys[index]: row.tobytes() for index, row in zip(new, rows, strict=True)}
                with cache:
                    cache.executemany("INSERT OR IGNORE INTO features VALUES (?, ?)", known.items())
            features[start : start + len(keys)] = [
                np.frombuffer(known[k], np.float32) for k in keys
            ]
            bar.update(len(keys))
    return features
