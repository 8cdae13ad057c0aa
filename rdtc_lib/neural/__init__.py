"""RDTC: its two networks, their training, and distilling them into a `Tree`."""

from rdtc_lib.neural.backbones import Backbone
from rdtc_lib.neural.distilling import distil
from rdtc_lib.neural.feature_cache import extract_features
from rdtc_lib.neural.network import RDTC
from rdtc_lib.neural.settings import RECIPES, Recipe, Settings
from rdtc_lib.neural.trained import TrainedRDTC, fit_rdtc
from rdtc_lib.neural.training import train

__all__ = [
    "RDTC",
    "RECIPES",
    "Backbone",
    "Recipe",
    "Settings",
    "TrainedRDTC",
    "distil",
    "extract_features",
    "fit_rdtc",
    "train",
]
