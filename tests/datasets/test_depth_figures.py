import numpy as np
import pytest

from rdtc_lib.datasets.depth_figures import (
    BACKGROUND,
    FOCAL_LENGTH,
    PARTS,
    SIDE,
    WALL,
    make_depth_figures,
)


@pytest.fixture(scope="module")
def figures():
    return make_depth_figures(100)


def median_of_part(values, parts, name):
    return np.nanmedian(np.where(parts == PARTS.index(name), values, np.nan), axis=(1, 2))


def test_figures_depend_on_the_seed_alone():
    depths, parts = make_depth_figures(3, seed=1)
    more_depths, more_parts = make_depth_figures(5, seed=1)
    assert depths.shape == parts.shape == (3, SIDE, SIDE)
    assert np.array_equal(depths, more_depths[:3]) and np.array_equal(parts, more_parts[:3])
    assert not np.array_equal(parts, make_depth_figures(3, seed=2)[1])


def test_the_background_is_the_wall_and_the_figure_stands_well_before_it(figures):
    depths, parts = figures
    assert (depths[parts == BACKGROUND] == WALL).all()
    assert depths[parts != BACKGROUND].min() > 1.9
    assert depths[parts != BACKGROUND].max() < 4.3


def test_every_figure_shows_every_part_and_fits_the_frame(figures):
    _, parts = figures
    for part in parts:
        assert np.unique(part).tolist() == [BACKGROUND, *range(len(PARTS))]
    assert (parts[:, [0, -1]] == BACKGROUND).all() and (parts[:, :, [0, -1]] == BACKGROUND).all()


def test_figures_stand_upright(figures):
    rows = np.arange(SIDE)[:, None]
    heights = [median_of_part(rows, figures[1], n) for n in ("head", "torso", "thigh", "shin")]
    assert (np.diff(heights, axis=0) > 0).all()


def test_a_head_shrinks_with_distance_as_the_focal_length_says(figures):
    depths, parts = figures
    distance = median_of_part(depths, parts, "head")
    area = (parts == PARTS.index("head")).sum(axis=(1, 2)) * (distance / FOCAL_LENGTH) ** 2
    near, far = distance < 2.9, distance > 3.6
    true_area = np.pi * 0.11**2 + 0.22 * 0.05
    assert np.median(area[near]) == pytest.approx(true_area, rel=0.12)
    assert np.median(area[far]) == pytest.approx(true_area, rel=0.12)


def test_a_forearm_is_nearer_than_the_torso(figures):
    assert (median_of_part(*figures, "forearm") < median_of_part(*figures, "torso")).mean() > 0.85
