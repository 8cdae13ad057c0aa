"""The observer: it sees the image and has an answer ready for every question (lesson 08)."""

import math

import torch
from torch import Tensor, nn

from rdtc_lib.neural.backbones import Backbone
from rdtc_lib.neural.settings import Settings

# A feature that is almost constant in training would otherwise dwarf the rest when it moves.
LARGEST_Z_SCORE = 4.0
LARGEST_BLUR = 1.3


class Standardise(nn.Module):
    """Gives each column of a fixed table mean 0 and variance 1."""

    mean: Tensor
    scale: Tensor
    spread: Tensor  # of each standardised column within a class

    def __init__(self, n_features: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(n_features))
        self.register_buffer("scale", torch.ones(n_features))
        self.register_buffer("spread", torch.ones(n_features))

    def fit(self, features: Tensor, labels: Tensor) -> None:
        std, mean = torch.std_mean(features, dim=0)
        self.mean.copy_(mean)
        self.scale.copy_(torch.where(std > 0, 1 / std, 0))
        z, counts = self(features), labels.bincount().clamp_min(1)[:, None]
        centres = z.new_zeros(len(counts), z.shape[1]).index_add_(0, labels, z) / counts
        self.spread.copy_((z - centres[labels]).std(0))

    def forward(self, features: Tensor) -> Tensor:
        return ((features - self.mean) * self.scale).clamp(-LARGEST_Z_SCORE, LARGEST_Z_SCORE)


class SquaredReLU(nn.Module):
    """Lets the units that match best outvote the rest, which keeps an image's answers in step."""

    def forward(self, x: Tensor) -> Tensor:
        return x.relu().square()


class FeatureReader(nn.Module):
    """z = CNN(x), standardised. Without a backbone, x is already z."""

    def __init__(self, source: int | Backbone, settings: Settings) -> None:
        super().__init__()
        self.noise = settings.noise if settings.recipe.feature_noise else 0.0
        self.backbone = source if isinstance(source, Backbone) else None
        self.n_features = source.n_features if isinstance(source, Backbone) else source
        # A backbone's features drift as it learns, so they are standardised batch by batch.
        self.scale = (nn.BatchNorm1d if self.backbone else Standardise)(self.n_features)

    def features(self, x: Tensor) -> Tensor:
        z = self.scale(self.backbone(x) if self.backbone else x)
        if self.training and self.noise and isinstance(self.scale, Standardise):
            z = z + (self.noise * self.scale.spread).clamp_max(LARGEST_BLUR) * torch.randn_like(z)
        return z


class Observer(FeatureReader):
    """A logit for each question."""

    def __init__(self, source: int | Backbone, settings: Settings) -> None:
        super().__init__(source, settings)
        self.attribute_mlp = nn.Sequential(
            nn.Linear(self.n_features, settings.observer_width),
            SquaredReLU() if settings.recipe.squared_units else nn.ReLU(),
            nn.Linear(settings.observer_width, settings.n_questions),
        )

    def forward(self, x: Tensor) -> Tensor:
        return self.attribute_mlp(self.features(x))


class LocalObserver(nn.Module):
    """Answers yes if some one patch says so.

    Trained on whole images, an observer learns that red birds with black wings have crests, and
    reports a crest that is not there. A patch is too small to tell the species.
    """

    def __init__(self, backbone: Backbone, settings: Settings) -> None:
        super().__init__()
        self.backbone = backbone
        self.detectors = nn.Linear(backbone.n_features, settings.n_questions)

    def forward(self, x: Tensor) -> Tensor:
        logits = self.detectors(self.backbone.patches(x))
        return logits.logsumexp(1) - math.log(logits.shape[1])  # a smooth maximum
