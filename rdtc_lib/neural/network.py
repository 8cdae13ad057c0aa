"""RDTC (Alaniz et al., 2021): an observer and a questioner that play twenty questions."""

from torch import Tensor, nn

from rdtc_lib.neural.backbones import SMALL_CNN, Backbone
from rdtc_lib.neural.choices import learned_log_temperature, yes_or_no
from rdtc_lib.neural.observer import LocalObserver, Observer
from rdtc_lib.neural.questioner import Game, Questioner
from rdtc_lib.neural.scaffold import Scaffold
from rdtc_lib.neural.settings import Settings


class RDTC(nn.Module):
    """Algorithm 1 (lesson 08). `source` is the number of features, or a backbone to train."""

    def __init__(self, source: int | Backbone, n_classes: int, settings: Settings) -> None:
        super().__init__()
        self.settings = settings
        self.observer: Observer | LocalObserver
        local = settings.recipe.local_evidence and settings.attribute_weight > 0
        if local and isinstance(source, Backbone) and source.name == SMALL_CNN:
            self.observer = LocalObserver(source, settings)
        else:
            self.observer = Observer(source, settings)
        self.questioner = Questioner(n_classes, settings)
        self.log_temperature = learned_log_temperature()
        self.scaffold = None
        if (
            settings.recipe.scaffold
            and isinstance(source, Backbone)
            and not settings.attribute_weight
        ):
            self.scaffold = Scaffold(source.n_features, n_classes, settings.n_questions)

    def forward(self, x: Tensor, play: bool = True) -> tuple[Tensor, Game | None]:
        """The observer's (n, K) logits, and the game played with its answers, if one is."""
        logits = self.observer(x)
        answers = yes_or_no(logits, self.log_temperature.exp())
        if self.settings.recipe.honest_observer and self.settings.attribute_weight > 0:
            answers = answers.detach()
        return logits, self.questioner(answers) if play else None
