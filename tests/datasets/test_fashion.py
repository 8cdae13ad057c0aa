import numpy as np
import pytest

from rdtc_lib.datasets.fashion import load_fashion
from tools.make_fashion_subset import CLASSES, DEBIAN_FOLDER, first_of_each_class


@pytest.fixture(scope="module")
def fashion():
    return load_fashion()


@pytest.mark.parametrize(("name", "each"), [("train", 800), ("test", 200)])
def test_each_split_is_balanced_and_shaped_like_other_images(fashion, name, each):
    split = getattr(fashion, name)
    assert split.images.shape == (10 * each, 28, 28, 3) and split.images.dtype == np.uint8
    assert (split.images == split.images[..., :1]).all()
    assert [np.sum(split.labels == label) for label in CLASSES] == [each] * 10


def test_the_names_fit_the_pictures(fashion):
    def mean_of(label):
        return fashion.train.images[fashion.train.labels == label].mean(axis=(0, 3))

    assert fashion.classes.tolist() == sorted(CLASSES) and fashion.class_attributes is None
    assert mean_of("Trouser")[:, :6].mean() < 5 < mean_of("Sneaker")[:, :6].mean()
    assert mean_of("Sneaker")[:6].mean() < 5 < mean_of("Trouser")[:6].mean()


def test_another_size_keeps_the_pictures_from_any_folder(fashion, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    small = load_fashion(14).test
    averaged = fashion.test.images.reshape(-1, 14, 2, 14, 2, 3).mean(axis=(2, 4))
    assert small.images.dtype == np.uint8 and np.abs(small.images - averaged).mean() < 5
    assert (small.labels == fashion.test.labels).all()


@pytest.mark.parametrize("size", [0, -28, 2.5, "28", None])
def test_a_bad_size_is_named(size):
    with pytest.raises(ValueError, match="size must be a whole number"):
        load_fashion(size)


@pytest.mark.skipif(not DEBIAN_FOLDER.is_dir(), reason="needs Debian's dataset-fashion-mnist")
def test_the_tool_remakes_the_stored_images(fashion):
    remade = first_of_each_class(DEBIAN_FOLDER)
    for name in ("train", "test"):
        split = getattr(fashion, name)
        assert (remade[f"{name}_images"] == split.images[..., 0]).all()
        assert (remade[f"{name}_labels"] == split.labels).all()
