import numpy as np
import pytest
import torch
from sklearn.datasets import make_circles
from sklearn.utils.estimator_checks import parametrize_with_checks

from rdtc_lib.neural.soft_tree import SoftTree, SoftTreeClassifier


@pytest.fixture
def tree():
    torch.manual_seed(0)
    tree = SoftTree(n_features=5, n_classes=4, depth=3)
    torch.nn.init.normal_(tree.leaves)
    return tree


@pytest.mark.parametrize("hard", [False, True])
def test_it_equals_the_recursive_definition(tree, hard):
    def below(node, row):
        if node >= 7:
            return tree.leaves[node - 7].softmax(0)
        yes = tree.gates(row)[node].sigmoid()
        yes = yes.round() if hard else yes
        return yes * below(2 * node + 1, row) + (1 - yes) * below(2 * node + 2, row)

    x = torch.randn(20, 5)
    torch.testing.assert_close(tree(x, hard), torch.stack([below(0, row) for row in x]))
    torch.testing.assert_close(tree.reach(x, hard).sum(1), torch.ones(20))


def test_every_gate_and_leaf_gets_a_gradient(tree):
    tree(torch.randn(1, 5))[0, 0].backward()
    assert all((parameter.grad != 0).all() for parameter in tree.parameters())


def test_it_learns_in_any_units_and_keeps_the_labels(blobs):
    X, y = blobs[0] * [1e-4, 1, 1e5, 1, 1, 0] + 7, np.array(list("abcdefgh"))[blobs[1]]
    model = SoftTreeClassifier(random_state=0).fit(X[:320], y[:320])
    assert model.network_.depth == 5
    assert model.score(X[320:], y[320:]) > 0.9
    assert np.mean(model.predict(X[320:], hard=True) == y[320:]) > 0.85


def test_it_bends_a_boundary_and_hardens_to_one_leaf():
    X, y = make_circles(400, noise=0.08, factor=0.4, random_state=0)
    model = SoftTreeClassifier(random_state=0).fit(X[:300], y[:300])
    assert model.score(X[300:], y[300:]) > 0.95
    assert len(np.unique(model.predict_proba(X, hard=True), axis=0)) <= 8
    assert len(np.unique(model.predict_proba(X), axis=0)) == len(X)


def test_the_seed_alone_decides_and_the_callers_random_state_is_kept(blobs):
    def fitted(seed):
        model = SoftTreeClassifier(updates=5, random_state=seed)
        return model.fit(*blobs[:2]).predict_proba(blobs[0])

    before = torch.get_rng_state()
    first = fitted(0)
    assert torch.equal(before, torch.get_rng_state())
    torch.rand(1)
    with torch.no_grad():
        assert (first == fitted(0)).all() and (first != fitted(1)).any()


@parametrize_with_checks([SoftTreeClassifier(depth=2, updates=80)])
def test_scikit_learns_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "setting",
    [{"depth": 0}, {"depth": 2.5}, {"depth": 40}, {"updates": 0}, {"updates": "9"}],
    ids=str,
)
def test_a_bad_setting_is_named(blobs, setting):
    with pytest.raises((ValueError, TypeError), match=next(iter(setting))):
        SoftTreeClassifier(**setting).fit(*blobs[:2])


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([[0, 1], [2, np.nan]], [0, 1], "row 1, column 1"),
        ([[0], [1]], [0, 1, 1], "2 inputs"),
        ([[0], [1]], ["a", "a"], "only one class"),
        (np.zeros((2, 8, 8, 3), np.uint8), [0, 1], "These are images"),
    ],
)
def test_bad_data_is_named(X, y, message):
    with pytest.raises(ValueError, match=message):
        SoftTreeClassifier().fit(X, y)
