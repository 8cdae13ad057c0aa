"""A `Tree` as JSON. docs/tree-file.md describes the file."""

import os
from typing import Any

import numpy as np

from rdtc_lib.features import Feature
from rdtc_lib.storage import read_document, write_document
from rdtc_lib.tree import LEAF, Tree

FORMAT, VERSION = "rdtc-tree", 1
NODE_ARRAYS = {
    "feature": np.intp,
    "yes": np.intp,
    "no": np.intp,
    "threshold": np.float64,
    "missing_yes": np.bool_,
    "value": np.float64,
    "weight": np.float64,
    "impurity": np.float64,
}


def save_tree(tree: Tree, path: str | os.PathLike[str]) -> None:
    nodes = {name: getattr(tree, name).tolist() for name in NODE_ARRAYS}
    # JSON has no infinity or NaN; as text they read back as floats.
    nodes["threshold"] = [x if np.isfinite(x) else str(x) for x in nodes["threshold"]]
    body = {
        "features": [
            {"name": f.name, "kind": f.kind, "categories": _plain(f.categories)}
            for f in tree.features
        ],
        "classes": None if tree.classes is None else _plain(tree.classes),
        "nodes": nodes,
        "yes_categories": {int(node): _plain(codes) for node, codes in tree.yes_categories.items()},
    }
    write_document(path, FORMAT, VERSION, body)


def load_tree(path: str | os.PathLike[str]) -> Tree:
    document = read_document(path, FORMAT, VERSION)
    try:
        tree = Tree(
            features=tuple(
                Feature(f["name"], f["kind"], tuple(f["categories"])) for f in document["features"]
            ),
            classes=None if document["classes"] is None else np.array(document["classes"]),
            yes_categories={int(n): tuple(c) for n, c in document["yes_categories"].items()},
            **{name: np.array(document["nodes"][name], kind) for name, kind in NODE_ARRAYS.items()},
        )
        _check_structure(tree)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise ValueError(f"{path} is damaged: {error!r}") from error
    return tree


def _plain(labels: Any) -> list[Any]:
    plain = [label.item() if isinstance(label, np.generic) else label for label in labels]
    for label in plain:
        if not isinstance(label, str | int | float):
            raise ValueError(f"Only text and numbers can be saved as labels, not {label!r}.")
    return plain


def _check_structure(tree: Tree) -> None:
    """A walk through a tree that passes cannot loop or leave the arrays."""
    n_outputs = 1 if tree.classes is None else len(tree.classes)
    for name in NODE_ARRAYS:
        shape = (tree.n_nodes, n_outputs) if name == "value" else (tree.n_nodes,)
        if getattr(tree, name).shape != shape:
            raise ValueError(f"{name} should have shape {shape}")
    inner = np.flatnonzero(~tree.is_leaf)
    children = np.stack([tree.yes[inner], tree.no[inner]])
    each_once = np.array_equal(np.sort(children, axis=None), np.arange(1, tree.n_nodes))
    if not tree.n_nodes or not each_once or (children <= inner).any():
        raise ValueError("the nodes do not form a tree")
    if tree.feature.min() < LEAF or tree.feature.max() >= len(tree.features):
        raise ValueError("a node asks about a feature that is not listed")
