"""The baseline of every table: the same features, and one linear layer in place of the game."""

from torch import Tensor, nn

from rdtc_lib.neural.backbones import Backbone
from rdtc_lib.neural.observer import FeatureReader
from rdtc_lib.neural.settings import Settings


class SoftmaxNetwork(FeatureReader):
    """Gives class logits (lesson 12)."""

    def __init__(self, source: int | Backbone, n_classes: int, settings: Settings) -> None:
        super().__init__(source, settings)
        self.settings = settings
        self.head = nn.Linear(self.n_features, n_classes)

    def forward(self, x: Tensor) -> Tensor:
        return self.head(self.features(x))
