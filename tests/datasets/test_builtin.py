import pytest
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeRegressor

from rdtc_lib.datasets.builtin import load_penguins, make_salaries


def test_penguins_load_from_any_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    penguins = load_penguins()
    counts = penguins["species"].value_counts().to_dict()
    assert counts == {"Adelie": 152, "Gentoo": 124, "Chinstrap": 68}
    assert penguins.iloc[0].tolist() == ["Adelie", "Torgersen", 39.1, 18.7, 181, 3750, "male", 2007]


def test_penguins_keep_their_missing_values():
    assert load_penguins().isna().sum().to_dict() == {
        "species": 0,
        "island": 0,
        "bill_length_mm": 2,
        "bill_depth_mm": 2,
        "flipper_length_mm": 2,
        "body_mass_g": 2,
        "sex": 11,
        "year": 0,
    }


def test_salaries_depend_on_the_seed_alone():
    assert make_salaries(30, seed=1).shape == (30, 4)
    assert make_salaries(30, seed=1).equals(make_salaries(30, seed=1))
    assert not make_salaries(30, seed=1).equals(make_salaries(30, seed=2))


def test_salaries_have_the_documented_steps_and_noise():
    table = make_salaries(20_000)
    X = table.assign(
        grade_average=table["grade_average"] > 3.2, internship_months=table["internship_months"] > 6
    )
    y = X.pop("salary")
    fit = LinearRegression().fit(X, y)
    assert fit.coef_[:2] == pytest.approx([15, 6], abs=0.2)
    assert fit.coef_[2] == pytest.approx(0, abs=0.01)
    assert (y - fit.predict(X)).std() == pytest.approx(4, abs=0.1)


@pytest.mark.parametrize("seed", range(5))
def test_one_split_finds_the_grade_step_at_the_default_size(seed):
    X = make_salaries(seed=seed)
    y = X.pop("salary")
    stump = DecisionTreeRegressor(max_depth=1).fit(X, y).tree_
    assert X.columns[stump.feature[0]] == "grade_average"
    assert stump.threshold[0] == pytest.approx(3.2, abs=0.08)
