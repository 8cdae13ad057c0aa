import subprocess
import sys

import pytest

import rdtc_lib


def test_importing_and_growing_a_tree_load_neither_torch_nor_widgets():
    script = """
import sys, rdtc_lib
print(sorted({"torch", "ipywidgets", "sklearn", "pandas"} & set(sys.modules)))
rdtc_lib.ForestClassifier(2).fit([[0], [1]], [0, 1]).estimators_[0].explain([[0]])
print(sorted({"torch", "ipywidgets"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["[]"] * 2


@pytest.mark.parametrize("name", rdtc_lib.__all__)
def test_each_public_name_resolves(name):
    assert getattr(rdtc_lib, name).__name__ == name


def test_an_unknown_name_is_an_attribute_error():
    with pytest.raises(AttributeError, match="no attribute 'Shrub'"):
        _ = rdtc_lib.Shrub
