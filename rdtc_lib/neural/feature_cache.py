"""A frozen backbone sees each image once; its features are kept on disk."""

import hashlib
import sqlite3
from contextlib import closing

import numpy as np
import safetensors.torch
import torch
from numpy.typing import NDArray
from tqdm.auto import tqdm

from rdtc_lib.datasets.downloads import cache_folder
from rdtc_lib.datasets.images import ImageFiles
from rdtc_lib.neural import devices, processes
from rdtc_lib.neural.backbones import Backbone

LOCK_SECONDS = 120  # other processes write to the same cache
BATCH_SIZE = 32


@torch.no_grad()
def extract_features(
    backbone: Backbone,
    images: NDArray[np.uint8] | ImageFiles,
    device: str | torch.device = "auto",
    progress: bool = True,
) -> NDArray[np.float32]:
    """A row of features for each image (lesson 12).

    An entry's key is a digest of the weights, of their precision and of the very pixels that they
    see, so it cannot go stale. Each batch is committed alone, so an interrupted call carries on.
    """
    device = devices.choose_device(device)
    weights = {name: tensor.cpu().contiguous() for name, tensor in backbone.state_dict().items()}
    name = f"{backbone.name}{devices.half_type(device) or ''}"
    digest = hashlib.sha256(name.encode() + safetensors.torch.save(weights)).hexdigest()
    devices.move(backbone.eval(), device)
    cache_folder().mkdir(parents=True, exist_ok=True)

    def extract(rows: NDArray[np.intp]) -> NDArray[np.float32]:
        features = np.empty((len(rows), backbone.n_features), dtype=np.float32)
        hidden = not progress or processes.rank > 0
        with tqdm(total=len(rows), desc="Features", unit="image", disable=hidden, delay=1) as bar:
            for start in range(0, len(rows), BATCH_SIZE):
                batch = images[rows[start : start + BATCH_SIZE]]
                features[start : start + len(batch)] = _look_up(cache, backbone, batch)
                bar.update(len(batch))
        return features

    path = cache_folder() / f"features-{digest[:32]}.sqlite"
    try:
        with closing(sqlite3.connect(path, LOCK_SECONDS)) as cache:
            cache.execute("CREATE TABLE IF NOT EXISTS features (pixels BLOB PRIMARY KEY, row BLOB)")
            return processes.share_rows(len(images), extract)
    except sqlite3.DatabaseError as error:
        raise OSError(f"The feature cache {path} failed: {error}. It is safe to delete.") from error


def _look_up(
    cache: sqlite3.Connection, backbone: Backbone, batch: NDArray[np.uint8]
) -> list[NDArray[np.float32]]:
    """Each image's features, computing and storing those that the cache lacks."""
    keys = [hashlib.sha256(image.tobytes()).digest() for image in batch]
    query = f"SELECT pixels, row FROM features WHERE pixels IN ({','.join('?' * len(keys))})"
    known = dict(cache.execute(query, keys))
    if new := [index for index, key in enumerate(keys) if key not in known]:
        rows = backbone(torch.from_numpy(batch[new]).to(backbone.mean.device)).cpu().numpy()
        known |= {keys[index]: row.tobytes() for index, row in zip(new, rows, strict=True)}
        with cache:
            cache.executemany("INSERT OR IGNORE INTO features VALUES (?, ?)", known.items())
    return [np.frombuffer(known[key], np.float32) for key in keys]
