import numpy as np
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.tree import DecisionTreeRegressor

WRONG = {
    "staged_predictions": [
        ("np.cumsum(corrections, axis=0)", "corrections", "running sum"),
        ("rate * np", "np", "by the rate"),
        ("start + rate", "rate * start + rate", "not the start"),
        ("axis=0", "axis=1", "down the rounds"),
        ("np.cumsum", "np.sum", "only the last stage"),
    ],
    "rounds_to_keep": [
        ("best + 1", "errors.argmin() + 1", "Patience ran out"),
        ("best + 1", "best", "counted from 1"),
        ("best + 1", "m + 1", "at which you stopped"),
        ("error < errors[best]", "error <= errors[best]", "A tie"),
        ("errors[best]:", "errors[max(m - 1, 0)]:", "best so far, not"),
        ("m - best >=", "np.sum(np.diff(errors[: m + 1]) > 0) >=", "Start counting again"),
    ],
    "median_round": [
        ("np.sign(residuals)", "residuals", "to the signs"),
        ("np.median", "np.mean", "median residual."),
        ("np.median(residuals", "np.median(y", "not of the targets"),
        ("rate * steps", "steps", "by the rate"),
        ("so_far + rate", "rate", "Add them to so_far"),
    ],
}


def stages_in_a_list(start, corrections, rate):
    corrections *= rate
    return [start + sum(corrections[: m + 1]) for m in range(len(corrections))]


def rounds_by_counter(errors, patience):
    lowest, waited = np.inf, 0
    for number, error in enumerate(errors, start=1):
        waited += 1
        if error < lowest:
            lowest, best, waited = error, number, 0
        if waited == patience:
            break
    return best


def round_by_scikit_learn(X, y, so_far, rate):
    settings = {"n_estimators": 1, "max_depth": 1, "init": "zero", "random_state": 0}
    booster = GradientBoostingRegressor(loss="absolute_error", learning_rate=rate, **settings)
    return so_far + booster.fit(X, y - so_far).predict(X)


def round_in_place(X, y, so_far, rate):
    stump = DecisionTreeRegressor(max_depth=1, random_state=0).fit(X, y > so_far)
    for side in stump.apply(X) == 1, stump.apply(X) == 2:
        so_far[side] += rate * np.median((y - so_far)[side])
    return so_far


RIGHT = {
    "staged_predictions": [stages_in_a_list],
    "rounds_to_keep": [rounds_by_counter],
    "median_round": [round_by_scikit_learn, round_in_place],
}


def confirm(sheet):
    residuals = sheet.wave - sheet.wave.mean()
    for _ in range(20):
        residuals -= 2 * sheet.CARTRegressor(max_depth=1).fit(sheet.x, residuals).predict(sheet.x)
        assert np.isclose(np.mean(residuals**2), sheet.wave.var())
    assert np.mean(sheet.residuals**2) > sheet.wave.var()  # the last rate tried is above 2
