from itertools import permutations

import numpy as np

WRONG = {
    "distinct_nodes": [
        ("seen |=", "seen =", "at each depth"),
        ("set(), []", '{""}, []', "the root"),
        ("game[:t]", "(t, game[t - 1])", "whole sequence"),
    ],
    "sizes_at_equal_accuracy": [
        (">= target", "== max(curve.values())", "own best"),
        ("max(curve.values())", "curve[max(curve)]", "largest size"),
        ("min(n for", "next(n for", "no order"),
    ],
    "chance_of_gap": [
        ("abs(2 * sum(group) - sum(runs))", "2 * sum(group) - sum(runs)", "either direction"),
        ("gap >= real", "gap > real", "equal to the real one"),
        ("combinations(runs, len(first))", "set(combinations(runs, len(first)))", "different runs"),
    ],
}


def nodes_by_depth(games):
    table = np.array([list(game) for game in games])
    return np.cumsum([len(np.unique(table[:, : t + 1], axis=0)) for t in range(table.shape[1])])


def sizes_by_search(first, second):
    for target in sorted([*first.values(), *second.values()], reverse=True):
        sizes = [sorted(n for n, a in curve.items() if a >= target) for curve in (first, second)]
        if all(sizes):
            return sizes[0][0], sizes[1][0]


def chance_by_shuffles(first, second):
    n = len(first)
    first += second
    gaps = np.array([abs(np.mean(p[:n]) - np.mean(p[n:])) for p in permutations(first)])
    return np.mean(gaps >= gaps[0])


RIGHT = {
    "distinct_nodes": [nodes_by_depth],
    "sizes_at_equal_accuracy": [sizes_by_search],
    "chance_of_gap": [chance_by_shuffles],
}


def confirm(sheet):
    assert {loss["leaf"] for loss in sheet.losses.values()} == {0}
    by_full = sorted(sheet.losses, key=lambda places: sheet.losses[places]["full"])
    assert (by_full[0], by_full[-1]) == ((1, 2, 3), (4, 5, 6))
