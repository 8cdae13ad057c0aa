"""The library behind the course: from CART to RDTC, every model ends as the same `Tree`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from rdtc_lib.path import Path, Step
from rdtc_lib.tree import Tree

if TYPE_CHECKING:
    from rdtc_lib.neural.classifier import RDTCClassifier

__all__ = ["Path", "RDTCClassifier", "Step", "Tree"]

# Imported on first use: torch and scikit-learn each take seconds to load.
_HOMES = {
    "RDTCClassifier": "neural.classifier",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'rdtc_lib' has no attribute {name!r}")
    return getattr(import_module(f"rdtc_lib.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
