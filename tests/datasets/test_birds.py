import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier

from rdtc_lib.datasets.bird_drawing import HIDING_PLACES
from rdtc_lib.datasets.birds import ATTRIBUTES, TRAITS, Bird, edit_fidelity, load_birds, species


def test_species_are_distinct_and_some_differ_in_one_attribute(few_birds):
    table = few_birds.class_attributes
    assert table.shape == (64, len(ATTRIBUTES)) and list(few_birds.classes) == list(species())
    distances = (table[:, None] != table).sum(2)[np.triu_indices(64, 1)]
    assert distances.min() == 1 and (distances == 1).sum() >= 5


def test_each_image_carries_its_own_truth(few_birds):
    split = few_birds.train
    for bird, image, label in zip(split.birds, split.images, split.labels, strict=True):
        assert bird.species == label and (bird.draw(32) == image).all()
        assert (bird.attributes == few_birds.class_attributes[few_birds.classes == label]).all()


def test_a_seed_fixes_the_birds_and_no_test_bird_is_a_training_bird(few_birds):
    assert (load_birds(2, 1, size=32).train.images == few_birds.train.images).all()
    assert load_birds(3, 1, size=32).test.birds == few_birds.test.birds
    assert load_birds(2, 1, size=32, seed=1).test.birds != few_birds.test.birds
    assert not {b.seed for b in few_birds.train.birds} & {b.seed for b in few_birds.test.birds}


@pytest.mark.parametrize("trait", TRAITS)
def test_an_edit_shows_and_leaves_the_scene_alone(trait):
    for seed, traits in enumerate(list(species().values())[::4]):
        bird = Bird(traits, seed)
        other = next(value for value in TRAITS[trait] if value != traits[trait])
        changed = (bird.draw() != bird.edit(trait, other).draw()).any(2)
        assert 8 <= changed.sum() < 0.2 * changed.size


@pytest.mark.parametrize("part", HIDING_PLACES)
def test_a_leaf_hides_most_of_its_part(part):
    def visible_difference(hidden):
        bird = Bird(species()["Marsh Finch"], 0, hidden)
        one, other = (bird.edit(part, value).draw().astype(int) for value in TRAITS[part][:2])
        return np.abs(one - other).sum()

    assert visible_difference(part) < 0.35 * visible_difference(None)


def test_an_impossible_edit_lists_the_choices():
    with pytest.raises(ValueError, match=r"wing = 'tartan'.*black"):
        Bird(species()["Marsh Finch"], 0).edit("wing", "tartan")


def test_a_tree_on_raw_pixels_does_badly():
    birds = load_birds(test_each=5, size=16)  # averaged pixels, which suit a tree best
    train, test = (split.images.reshape(len(split), -1) for split in (birds.train, birds.test))
    tree = DecisionTreeClassifier(random_state=0).fit(train, birds.train.labels)
    assert tree.score(test, birds.test.labels) < 0.6


def test_edit_fidelity_tells_looking_from_reciting(few_birds, monkeypatch):
    # Each "picture" is the bird's true attributes, so that a perfect observer is easy to write.
    monkeypatch.setattr(Bird, "draw", lambda bird, size: bird.attributes)
    guide, birds = few_birds.class_attributes, few_birds.test.birds

    def recite(pictures):
        return guide[(pictures[:, None] != guide).sum(2).argmin(1)]

    assert (edit_fidelity(lambda pictures: pictures, birds) == 1).all()
    assert edit_fidelity(recite, birds).mean() < 0.3
    assert (edit_fidelity(lambda pictures: ~pictures, birds) == 0).all()
