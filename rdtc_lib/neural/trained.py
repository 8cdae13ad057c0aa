"""An RDTC from start to finish: train it, distil it, and ask it about new inputs."""

import os
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from rdtc_lib.neural.backbones import Backbone
from rdtc_lib.neural.devices import choose_device
from rdtc_lib.neural.distilling import distil
from rdtc_lib.neural.feature_cache import extract_features
from rdtc_lib.neural.inputs import (
    Inputs,
    check_attributes,
    check_features,
    check_images,
    check_labels,
    positions_of,
)
from rdtc_lib.neural.network import RDTC
from rdtc_lib.neural.running import observe, staged_guesses
from rdtc_lib.neural.settings import Settings
from rdtc_lib.neural.training import seeded, train
from rdtc_lib.path import Path
from rdtc_lib.tree import Tree


@dataclass(frozen=True, eq=False, repr=False)
class TrainedRDTC:
    """A network and its pruned tree. The methods take what it was trained on: images or rows."""

    network: RDTC
    tree: Tree
    n_features: int
    history: list[dict[str, float]]
    class_attributes: NDArray[np.bool_] | None = None
    frozen_backbone: Backbone | None = None

    @property
    def classes(self) -> NDArray[Any]:
        assert self.tree.classes is not None
        return self.tree.classes

    @property
    def backbone(self) -> Backbone | None:
        return self.frozen_backbone or self.network.observer.backbone

    def observe(self, inputs: Any) -> NDArray[np.float32]:
        """The observer's probability of yes for each question: what `tree` reads."""
        return observe(self.network, self._prepare(inputs))

    def predict(self, inputs: Any) -> NDArray[Any]:
        return self.tree.predict(self.observe(inputs))

    def explain(self, inputs: Any) -> list[Path]:
        return self.tree.explain(self.observe(inputs))

    def staged_predict(self, inputs: Any) -> NDArray[Any]:
        """The network's guess after each step, (T, n)."""
        return self.classes[staged_guesses(self.network, self._prepare(inputs)).T]

    def evaluate(self, inputs: Any, labels: Any) -> dict[str, float]:
        """The figures that docs/results.md defines, on held-out inputs."""
        inputs = self._prepare(inputs)
        truth = positions_of(labels, self.classes, len(inputs))
        paths = self.tree.explain(observe(self.network, inputs))
        figures = {
            "network accuracy": np.mean(staged_guesses(self.network, inputs)[:, -1] == truth),
            "tree accuracy": np.mean([path.prediction for path in paths] == self.classes[truth]),
            "nodes": self.tree.n_nodes,
            "questions": np.mean([len(path.steps) for path in paths]),
        }
        if self.class_attributes is not None and self.tree.n_nodes > 1:
            said, true = np.transpose([
                (step.answer, self.class_attributes[label, step.feature])
                for path, label in zip(paths, truth, strict=True)
                for step in path.steps
            ])  # fmt: skip
            cases = {"": np.ones_like(true), " on yes": true, " on no": ~true}
            for name, case in cases.items():
                if case.any():
                    figures[f"agreement{name}"] = np.mean((said == true)[case])
        return {name: float(value) for name, value in figures.items()}

    def save(self, folder: str | os.PathLike[str]) -> None:
        from rdtc_lib.neural.model_files import save_model

        save_model(self, folder)

    @staticmethod
    def load(folder: str | os.PathLike[str], device: str = "auto") -> "TrainedRDTC":
        from rdtc_lib.neural.model_files import load_model

        return load_model(folder, device)

    def __repr__(self) -> str:
        return f"TrainedRDTC(classes={len(self.classes)}, tree={self.tree})"

    def _prepare(self, inputs: Any) -> Inputs:
        if self.backbone is None:
            return check_features(inputs, self.n_features)
        images = check_images(inputs, self.backbone.size)
        if self.frozen_backbone is None:
            return images
        return extract_features(self.frozen_backbone, images, self.network.log_temperature.device)


def fit_rdtc(
    inputs: Any,
    labels: Any,
    class_attributes: Any = None,
    attribute_names: Sequence[str] | None = None,
    *,
    backbone: str | Backbone | None = None,
    fine_tune: bool = False,
    validation: tuple[Any, Any] | None = None,
    device: str | torch.device = "auto",
    progress: bool = True,
    seed: int = 0,
    **chosen: Any,
) -> TrainedRDTC:
    """Train an RDTC and distil its pruned tree (lesson 00).

    `inputs` are feature vectors or, with a `backbone`, images. A pretrained backbone stays frozen
    unless `fine_tune` is set; any other is trained end to end. `class_attributes` has a row for
    each class, in sorted order, and gives the questions names. `chosen` are fields of `Settings`.
    """
    device = choose_device(device)
    inputs = check_images(inputs) if backbone else check_features(inputs)
    classes, positions = check_labels(labels, len(inputs))
    table, questions = None, list[str]()
    if class_attributes is not None and chosen.get("attribute_weight") != 0:
        table, questions = check_attributes(class_attributes, attribute_names, classes)
    elif attribute_names is not None and class_attributes is None:
        raise ValueError("attribute_names needs class_attributes.")

    with seeded(seed):
        if isinstance(backbone, str):
            backbone = Backbone(backbone, size=inputs.shape[1])
        backbone = deepcopy(backbone)  # the caller's may serve another model
        frozen = backbone if backbone and backbone.pretrained and not fine_tune else None
        n_features = backbone.n_features if backbone else inputs.shape[1]
        source = backbone if backbone and not frozen else n_features
        class_sizes = np.bincount(positions).tolist()
        settings = Settings.for_data(source, class_sizes, len(questions), seed=seed, **chosen)
        network = RDTC(source, len(classes), settings)

    def prepare(inputs: Any) -> Inputs:
        if not backbone:
            return check_features(inputs, n_features)
        images = check_images(inputs, backbone.size)
        return extract_features(frozen, images, device, progress) if frozen else images

    if validation:
        held_out, held_out_labels = validation
        truth = positions_of(held_out_labels, classes, len(held_out))
        validation = prepare(held_out), truth
    inputs = prepare(inputs)
    history = train(network, inputs, positions, table, validation, device, progress)
    questions = questions or [f"Question {k}" for k in range(settings.n_questions)]
    answers = observe(network, inputs) > 0.5
    tree = distil(network, answers, positions, classes, questions, settings.ccp_alpha)
    return TrainedRDTC(network, tree, n_features, history, table, frozen)
