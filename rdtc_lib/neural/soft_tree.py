"""A soft decision tree, in the manner of Frosst and Hinton (2017). Lesson 07."""

import math
from numbers import Integral
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.preprocessing import StandardScaler
from sklearn.utils import check_random_state, check_scalar, column_or_1d
from sklearn.utils.validation import check_is_fitted, validate_data
from torch import Tensor, nn

from rdtc_lib.neural.inputs import check_features, check_labels

MAX_DEPTH = 14  # every row visits every node, so each level doubles the time and the memory
BATCH_SIZE = 128


class SoftTree(nn.Module):
    """A full binary tree whose every gate sends a share of each row both ways.

    Gate 0 is the root, and gate m leads to 2m + 1 on yes and to 2m + 2 on no.
    """

    def __init__(self, n_features: int, n_classes: int, depth: int) -> None:
        super().__init__()
        self.depth = check_scalar(depth, "depth", Integral, min_val=1, max_val=MAX_DEPTH)
        self.gates = nn.Linear(n_features, 2**depth - 1)
        self.leaves = nn.Parameter(torch.zeros(2**depth, n_classes))

    def reach(self, x: Tensor, hard: bool = False) -> Tensor:
        """The share of each row that reaches each leaf, (n, leaves). If `hard`, one gets it all."""
        logits = self.gates(x)
        yes = (logits > 0).to(x.dtype) if hard else logits.sigmoid()
        share = x.new_ones(len(x), 1)
        for level in yes.split([2**above for above in range(self.depth)], dim=1):
            share = torch.stack([share * level, share * (1 - level)], dim=2).flatten(1)
        return share

    def forward(self, x: Tensor, hard: bool = False) -> Tensor:
        """Class probabilities, (n, C): the leaves' own, mixed by those shares."""
        return self.reach(x, hard) @ self.leaves.softmax(1)


class SoftTreeClassifier(ClassifierMixin, BaseEstimator):
    """Trains a `SoftTree`, `network_`, on feature vectors and on the CPU (lesson 07).

    `depth` defaults to ⌈log₂ C⌉ + 2, and `updates`, the number of batches, to the larger of 1,000
    and ten passes. With `hard=True` a prediction follows one path, by each gate's likelier answer.
    """

    def __init__(
        self,
        *,
        depth: int | None = None,
        updates: int | None = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.depth = depth
        self.updates = updates
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows = check_features(X)
        validate_data(self, X, y, skip_check_array=True)
        classes, labels = check_labels(column_or_1d(y, warn=True), len(rows))
        depth, updates = self.depth, self.updates
        if depth is None:
            depth = min(math.ceil(math.log2(len(classes))) + 2, MAX_DEPTH)
        if updates is None:
            updates = max(1000, 10 * len(rows) // BATCH_SIZE)
        check_scalar(updates, "updates", Integral, min_val=1)
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        with torch.random.fork_rng(devices=[]), torch.enable_grad():
            torch.default_generator.manual_seed(seed)
            network = SoftTree(rows.shape[1], len(classes), depth)
            self.scaler_ = StandardScaler().set_output(transform="default").fit(rows)
            _train(network, self._scaled(rows), torch.from_numpy(labels), updates)
        # In float64, a row's probabilities do not depend on the batch that it comes in.
        self.classes_, self.network_ = classes, network.double()
        return self

    @torch.no_grad()
    def predict_proba(self, X: ArrayLike, *, hard: bool = False) -> NDArray[np.float64]:
        check_is_fitted(self, "network_")
        rows = check_features(X)
        validate_data(self, X, reset=False, skip_check_array=True)
        batches = self._scaled(rows.astype(np.float64)).split(BATCH_SIZE)
        return torch.cat([self.network_(batch, hard) for batch in batches]).numpy()

    def predict(self, X: ArrayLike, *, hard: bool = False) -> NDArray[Any]:
        best = self.predict_proba(X, hard=hard).argmax(1)
        return self.classes_[best]

    def _scaled(self, rows: NDArray[np.floating]) -> Tensor:
        """Rows about 1 long, so that one learning rate suits any number of features."""
        return torch.from_numpy(self.scaler_.transform(rows) / math.sqrt(rows.shape[1]))


def _train(network: SoftTree, x: Tensor, y: Tensor, updates: int) -> None:
    gates = {"params": network.gates.parameters(), "lr": 0.04, "weight_decay": 0.25}
    leaves = {"params": [network.leaves], "lr": 0.1, "weight_decay": 0.0}
    optimiser = torch.optim.AdamW([gates, leaves], fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, updates)
    for _ in range(updates):
        rows = torch.randint(len(x), (BATCH_SIZE,))
        loss = nn.functional.nll_loss((network(x[rows]) + 1e-12).log(), y[rows])
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
