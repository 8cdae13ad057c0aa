import random
from itertools import combinations

import numpy as np

WRONG = {
    "balanced_accuracy": [
        ("/ photos[tested]", "/ photos.mean()", "plain accuracy"),
        ("axis=1", "axis=0", "the columns"),
        ("photos > 0", "photos >= 0", "no test photos"),
        ("photos > 0", "np.diag(confusion) > 0", "never named"),
    ],
    "hold_out_groups": [
        ("return held", "return np.flatnonzero(held)", "not row numbers"),
        ("default_rng(seed)", "default_rng()", "same seed"),
        ("return held", "return np.arange(len(groups)) < held.sum()", "both sides"),
        ("held.mean()", "len(set(groups[held])) / len(set(groups))", "rows are held out"),
        (">= share", "> share", "Too many"),
        ("default_rng(seed)", "default_rng(0)", "random order"),
    ],
    "shortest_sheet": [
        (">= margin", ">= 1", "and need 2"),
        (".min() >=", ".mean() >=", "differ in 0"),
        ("min(safe, key=len,", "max(safe, key=len,", "Fewer will do"),
        ("key=len, ", "", "Fewer will do"),
        ("default=[]", "default=list(range(K))", "falls short"),
    ],
}


def balanced_by_rows(confusion):
    return np.mean([row[c] / sum(row) for c, row in enumerate(confusion) if any(row)])


def groups_by_popping(groups, share, seed):
    names, chosen = sorted(set(groups)), []
    random.Random(seed).shuffle(names)
    while np.isin(groups, chosen).sum() < share * len(groups):
        chosen.append(names.pop())
    return [name in chosen for name in groups]


def sheet_by_sizes(A, margin):
    for size in range(1, A.shape[1] + 1):
        for kept in combinations(np.arange(A.shape[1])[::-1], size):
            if all(sum(a != b) >= margin for a, b in combinations(A[:, kept], 2)):
                return kept
    return ()


RIGHT = {
    "balanced_accuracy": [balanced_by_rows],
    "hold_out_groups": [groups_by_popping],
    "shortest_sheet": [sheet_by_sizes],
}


def confirm(sheet):
    assert sheet.scores["random shots"] > 0.9 and 0.4 < sheet.scores["whole scenes"] < 0.6
