"""RDTC: its two networks, their training, and distilling them into a `Tree`."""

from rdtc_lib.neural.backbones import Backbone
from rdtc_lib.neural.checkpoints import Checkpoint
from rdtc_lib.neural.distilling import distil
from rdtc_lib.neural.feature_cache import extract_features
from rdtc_lib.neural.fitting import fit_rdtc, fit_softmax
from rdtc_lib.neural.model_files import load_bird_model
from rdtc_lib.neural.network import RDTC
from rdtc_lib.neural.settings import RECIPES, Recipe, Settings
from rdtc_lib.neural.trained import TrainedRDTC
from rdtc_lib.neural.training import train

__all__ = [
    "RDTC",
    "RECIPES",
    "Backbone",
    "Checkpoint",
    "Recipe",
    "Settings",
    "TrainedRDTC",
    "distil",
    "extract_features",
    "fit_rdtc",
    "fit_softmax",
    "load_bird_model",
    "train",
]
