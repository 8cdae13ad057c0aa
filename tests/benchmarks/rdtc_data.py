"""The data sets of the RDTC benchmark. The real ones are read from ../shared/data."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn import datasets
from sklearn.model_selection import StratifiedKFold, train_test_split

from rdtc_lib.datasets.folders import load_images
from rdtc_lib.experiments.sources import CIFAR_ANIMALS
from rdtc_lib.neural import Backbone, extract_features
from rdtc_lib.neural.backbones import DEFAULT_BACKBONE

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"


class Task(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    held_out: np.ndarray
    truth: np.ndarray
    attributes: np.ndarray | None = None
    animals: list | None = None

    def unnamed(self):
        return self._replace(attributes=None)

    def validation(self, fold):
        """A fifth of the training rows held out, and the test rows gone."""
        folds = StratifiedKFold(5, shuffle=True, random_state=0).split(self.X, self.y)
        fit, check = list(folds)[fold]
        return Task(self.X[fit], self.y[fit], self.X[check], self.y[check], *self[4:])

    def thinned(self, rows_of_class):
        """With only the first so many training rows of each class."""
        sizes = zip(np.unique(self.y), rows_of_class, strict=False)
        rows = np.concatenate([np.flatnonzero(self.y == label)[:size] for label, size in sizes])
        return self._replace(X=self.X[rows], y=self.y[rows])


def cub():
    saved = np.load(DATA / "cub100_dinov2_features.npz")
    X, y, train = saved["features"].astype(np.float32), saved["labels"], saved["is_train"]
    return Task(X[train], y[train], X[~train], y[~train], saved["class_attributes"])


def photos(folder, backbone, size):
    data, backbone = load_images(DATA / folder, size), Backbone(backbone, size)
    X, held_out = (extract_features(backbone, split.images) for split in (data.train, data.test))
    return Task(X, data.train.labels, held_out, data.test.labels, data.class_attributes)


def cub_resnet():
    return photos("cub100", "resnet50.a1_in1k", 224)


def cifar():
    task = photos("cifar10-20k", DEFAULT_BACKBONE, 112)
    return task._replace(animals=CIFAR_ANIMALS)


def bundled(name):
    X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    X, held_out, y, truth = train_test_split(X, y, test_size=0.4, stratify=y, random_state=0)
    return Task(X, y, held_out, truth)


def clusters(n_rows, n_classes, n_features=384):
    """Gaussian classes, with 5,000 further rows held out."""
    rng = np.random.default_rng(0)
    y = np.arange(n_rows + 5000) % n_classes
    X = rng.standard_normal((len(y), n_features), dtype=np.float32)
    X += rng.standard_normal((n_classes, n_features), dtype=np.float32)[y]
    return Task(X[:n_rows], y[:n_rows], X[n_rows:], y[n_rows:])
