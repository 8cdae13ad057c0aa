import numpy as np
import pytest
from PIL import Image

from rdtc_lib.datasets.birds import load_birds


@pytest.fixture(autouse=True)
def private_cache(request, monkeypatch, tmp_path_factory):
    """Only the tests on real data, whose features take minutes, use the user's own cache."""
    if not request.node.get_closest_marker("real_data"):
        monkeypatch.setenv("RDTC_CACHE", str(tmp_path_factory.getbasetemp() / "cache"))


@pytest.fixture(scope="session")
def blobs():
    """Eight classes at the corners of a cube: rows, labels, and a table with a constant column."""
    rng = np.random.default_rng(0)
    corners = (np.arange(8)[:, None] >> np.arange(3)) & 1
    table = np.column_stack([corners, corners[:, 0] ^ corners[:, 1], np.zeros(8, int)])
    labels = np.tile(np.arange(8), 50)
    rows = np.column_stack([4.5 * corners[labels], np.zeros((400, 3))]) + rng.normal(size=(400, 6))
    return rows.astype(np.float32), labels, table


@pytest.fixture(scope="session")
def few_birds():
    return load_birds(train_each=2, test_each=1, size=32, progress=False)


@pytest.fixture
def photo_folder(tmp_path):
    """Makes a folder of noisy single-colour pictures, with a subfolder for each colour."""

    def make(name="photos", each=10, colours=("red", "green", "blue")):
        rng = np.random.default_rng(0)
        for colour in colours:
            (tmp_path / name / colour).mkdir(parents=True)
            plain = np.asarray(Image.new("RGB", (40, 30), colour))
            for index in range(each):
                noisy = (plain + rng.normal(0, 20, plain.shape)).clip(0, 255).astype(np.uint8)
                Image.fromarray(noisy).save(tmp_path / name / colour / f"{index}.png")
        return tmp_path / name

    return make
