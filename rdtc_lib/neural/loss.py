"""The paper's loss (lesson 08), and the terms that the tuned recipe adds (lesson 10)."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from rdtc_lib.neural.network import RDTC
from rdtc_lib.neural.questioner import RULED_OUT, Game
from rdtc_lib.neural.tally import Tally

LOGIT_PER_AGREEMENT = 0.3
GAIN_TOLERANCE = 0.02  # a question within about this share of the best gain is as good
LATE_STEP_WEIGHT = 0.025  # what a step still counts for once there is nothing left to gain


def rdtc_loss(
    network: RDTC, logits: Tensor, game: Game | None, labels: Tensor, attributes: Tensor | None
) -> Tensor:
    """(1 − λ) × class loss + λ × attribute loss, and then whatever the recipe adds."""
    settings, tally = network.settings, network.questioner.tally
    recipe, weight = settings.recipe, settings.attribute_weight
    loss = logits.new_zeros(())
    if game is not None:
        loss = loss + (1 - weight) * class_loss(game, labels, settings.loss)
    if attributes is not None and weight:
        loss = loss + weight * attribute_loss(logits, attributes[labels], game)
    if recipe.consistency_weight and not weight:
        loss = loss + recipe.consistency_weight * consistency_loss(logits, labels, network)
    if recipe.separation_weight and not weight:
        loss = loss + recipe.separation_weight * separation_loss(logits, labels, tally)
    if game is not None and recipe.gain_weight:
        reliability = 0.0 if weight else recipe.reliability_weight
        loss = loss + recipe.gain_weight * gain_loss(game, tally, reliability)
    return loss


def class_loss(game: Game, labels: Tensor, kind: str) -> Tensor:
    """The mean cross-entropy of all T guesses ("full"), or that of the last alone ("leaf")."""
    guesses = game.guesses if kind == "full" else game.guesses[:, -1:]
    return cross_entropy(guesses.flatten(0, 1), labels.repeat_interleave(guesses.shape[1]))


def attribute_loss(logits: Tensor, truth: Tensor, game: Game | None = None) -> Tensor:
    """The mean cross-entropy of the answers asked for in `game`, or of all if there is none."""
    errors = binary_cross_entropy_with_logits(logits, truth, reduction="none")
    if game is not None:
        # Picked by position, so that this term sends no gradient to the questioner.
        errors = errors.gather(1, game.questions.argmax(-1))
    return errors.mean()


def consistency_loss(logits: Tensor, labels: Tensor, network: RDTC) -> Tensor:
    """The attribute loss, against a table that the observer's own habits have written.

    A class is a yes if it says yes more often than the average image, so no question goes dead.
    """
    rate, prior = network.questioner.tally.yes_rate, network.questioner.tally.prior
    usual = (rate > prior @ rate).to(logits.dtype)
    if network.scaffold:
        usual = network.scaffold.overrule(usual)
    return attribute_loss(logits, usual[labels])


def separation_loss(logits: Tensor, labels: Tensor, tally: Tally) -> Tensor:
    """The class loss of a questioner who asks everything, and picks the class that fits best."""
    yes, rate = logits.sigmoid(), tally.yes_rate
    agreements = yes @ rate.T + (1 - yes) @ (1 - rate).T
    return cross_entropy(LOGIT_PER_AGREEMENT * agreements, labels)


def gain_loss(game: Game, tally: Tally, reliability_weight: float) -> Tensor:
    """−log of the chance of asking any one of the best questions.

    Many questions tie. Leaving the choice among them free lets the questioner settle on one, and
    so on a small tree; pulling it toward all of them alike does not.
    """
    with torch.no_grad():
        at_first = tally.prior.expand(len(game.guesses), 1, -1)
        belief = torch.cat([at_first, game.guesses[:, :-1].softmax(-1)], 1)
        gain = tally.information_gain(belief, reliability_weight) * (game.scores > -RULED_OUT / 2)
        best = gain.amax(-1, keepdim=True).clamp_min(1e-6)
        shortfall = (1 - gain / best) / GAIN_TOLERANCE
    log_chance = (game.scores.log_softmax(-1) - shortfall).logsumexp(-1, keepdim=True)
    return -((best + LATE_STEP_WEIGHT) * log_chance).mean()
