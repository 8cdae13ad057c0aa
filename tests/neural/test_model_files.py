import json
from pathlib import Path

import numpy as np
import pytest

from rdtc_lib.neural import Backbone, TrainedRDTC, fit_rdtc


@pytest.fixture
def saved(blobs, tmp_path):
    model = fit_rdtc(*blobs, updates=10, max_steps=np.int64(3), progress=False)
    model.save(tmp_path / "model")
    return model, tmp_path / "model"


def assert_same(loaded, model, inputs):
    assert loaded.explain(inputs) == model.explain(inputs)
    assert (loaded.staged_predict(inputs) == model.staged_predict(inputs)).all()
    assert np.array_equal(loaded.class_attributes, model.class_attributes)
    assert (loaded.history, loaded.network.settings) == (model.history, model.network.settings)


def test_a_model_of_features_comes_back_whole(blobs, saved):
    model, folder = saved
    assert_same(TrainedRDTC.load(folder), model, blobs[0])


@pytest.mark.parametrize("name", ["small-cnn", "test_vit"])
def test_a_model_of_images_comes_back_whole(few_birds, tmp_path, name):
    train, backbone = few_birds.train, Backbone(name, size=32, pretrained=False)
    table = few_birds.class_attributes
    model = fit_rdtc(train.images, train.labels, table, backbone=backbone, updates=3)
    model.save(tmp_path)
    assert_same(TrainedRDTC.load(tmp_path), model, few_birds.test.images)


def test_a_saved_model_is_never_overwritten(saved):
    model, folder = saved
    with pytest.raises(FileExistsError, match="already holds a model"):
        model.save(folder)


@pytest.mark.parametrize("name", ["model.json", "weights.safetensors", "tree.json"])
def test_a_cut_off_file_is_named(saved, name):
    file = saved[1] / name
    file.write_bytes(file.read_bytes()[:100])
    with pytest.raises(ValueError, match=f"{name} is damaged"):
        TrainedRDTC.load(saved[1])


@pytest.mark.parametrize(
    ("change", "message"), [({"version": 3}, "Update the course"), ({"settings": {}}, "damaged")]
)
def test_a_newer_or_edited_description_is_refused(saved, change, message):
    file = saved[1] / "model.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | change))
    with pytest.raises(ValueError, match=message):
        TrainedRDTC.load(saved[1])


def test_a_model_saved_in_version_1_still_opens():
    """Never regenerate this folder: it stands for what users have on their disks."""
    model = TrainedRDTC.load(Path(__file__).parent / "saved_version_1")
    corners = [[0, 0], [0, 1], [1, 0], [1, 1]]
    assert list(model.predict(corners)) == list(model.staged_predict(corners)[-1]) == list("abcd")
    assert {step.question for step in model.explain(corners)[0].steps} == {
        "Is it wide?",
        "Is it tall?",
    }
