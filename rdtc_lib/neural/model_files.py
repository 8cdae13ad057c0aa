"""A trained RDTC as a folder: safetensors and JSON, never pickle. See docs/rdtc.md."""

import hashlib
import os
from dataclasses import asdict
from pathlib import Path

import numpy as np
import safetensors.torch

from rdtc_lib.datasets.builtin import DATA_FOLDER
from rdtc_lib.neural.backbones import Backbone
from rdtc_lib.neural.devices import choose_device, move
from rdtc_lib.neural.network import RDTC
from rdtc_lib.neural.settings import Settings
from rdtc_lib.neural.trained import TrainedRDTC
from rdtc_lib.neural.training import seeded
from rdtc_lib.storage import read_document, write_atomically, write_document
from rdtc_lib.tree import Tree

FORMAT, VERSION = "rdtc-model", 2
MODEL, WEIGHTS, TREE = "model.json", "weights.safetensors", "tree.json"
BIRD_MODEL = DATA_FOLDER / "models" / "cub100"


def save_model(model: TrainedRDTC, folder: str | os.PathLike[str]) -> None:
    folder = Path(folder)
    if (folder / MODEL).exists():
        raise FileExistsError(f"{folder} already holds a model. Choose another, or delete it.")
    folder.mkdir(parents=True, exist_ok=True)
    weights = {
        name: tensor.cpu().contiguous() for name, tensor in model.network.state_dict().items()
    }
    model.tree.save(folder / TREE)
    write_atomically(folder / WEIGHTS, safetensors.torch.save(weights))
    backbone, table = model.backbone, model.class_attributes
    description = {
        "settings": asdict(model.network.settings),
        "n_features": model.n_features,
        "backbone": backbone and {"name": backbone.name, "size": backbone.size},
        "frozen": model.frozen_backbone is not None,
        "class_attributes": None if table is None else table.astype(int).tolist(),
        "history": model.history,
        "weights_sha256": _digest(folder / WEIGHTS),
    }
    # Last, so that a folder with this file in it is complete.
    write_document(folder / MODEL, FORMAT, VERSION, description)


def load_model(folder: str | os.PathLike[str], device: str = "auto") -> TrainedRDTC:
    folder = Path(folder)
    if not (folder / MODEL).is_file():
        raise FileNotFoundError(f"{folder} holds no trained model: it has no {MODEL}.")
    saved, tree = read_document(folder / MODEL, FORMAT, VERSION), Tree.load(folder / TREE)
    try:
        if _digest(folder / WEIGHTS) != saved["weights_sha256"]:
            raise ValueError(f"{folder / WEIGHTS} is damaged, or belongs to another model.")
        settings = Settings.from_dict({"count_repeats": saved["version"] == 1} | saved["settings"])
        frozen, n_features, table = saved["frozen"], saved["n_features"], saved["class_attributes"]
        with seeded(settings.seed):
            backbone = saved["backbone"] and Backbone(**saved["backbone"], pretrained=frozen)
            source = backbone if backbone and not frozen else n_features
            network = RDTC(source, tree.value.shape[1], settings)
        network.load_state_dict(safetensors.torch.load_file(folder / WEIGHTS))
        history = saved["history"]
    except (KeyError, TypeError, RuntimeError) as error:
        raise ValueError(f"{folder / MODEL} is damaged: {error!r}") from error
    move(network.eval(), choose_device(device))
    table = None if table is None else np.array(table, dtype=bool)
    return TrainedRDTC(network, tree, n_features, history, table, backbone if frozen else None)


def load_bird_model(device: str = "auto") -> TrainedRDTC:
    """The shipped aRDTC for 100 real bird species (lesson 13). Its backbone downloads once.

    It is for non-commercial research and education only, as CUB is.
    """
    return load_model(BIRD_MODEL, device)


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
