import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn import decomposition
from sklearn.feature_selection import SelectKBest
from sklearn.utils.estimator_checks import check_estimator

from brainmri_framework import InputError, create

TRANSFORMERS = ["standardize", "minmax", "impute", "select_features", "pca"]
SAMPLERS = ["oversample", "undersample", "smote"]
y = np.arange(60) % 3
X = np.random.default_rng(0).normal(size=(60, 20)) + np.outer(y, np.linspace(0, 1, 20))


@pytest.mark.parametrize("name", TRANSFORMERS)
def test_passes_the_estimator_checks_and_survives_saving(name):
    results = check_estimator(create(name), on_fail=None, on_skip=None)
    assert [result["check_name"] for result in results if result["status"] == "failed"] == []
    model = create(name).fit(X, y)
    trusted = [f"{type(model).__module__}.{type(model).__name__}"]
    loaded = skops.io.loads(skops.io.dumps(model), trusted=trusted)
    assert np.array_equal(loaded.transform(X), model.transform(X))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", TRANSFORMERS)
def test_constant_features_give_finite_numbers(name):
    result = create(name).fit(np.ones((6, 3)), y[:6]).transform(X[:, :3])
    assert result.size and np.isfinite(result).all()


@pytest.mark.parametrize(("shape", "components"), [((60, 20), 4), ((60, 20), 0.9), ((510, 600), 4)])
def test_pca_agrees_with_a_full_decomposition(shape, components):
    random = np.random.default_rng(0)
    rows = random.normal(size=shape) / np.arange(1, shape[1] + 1) + 1e6
    expected = decomposition.PCA(components, svd_solver="full").fit_transform(rows)
    result = create("pca", components=components).fit_transform(rows)
    assert result == pytest.approx(expected, abs=1e-3)
    assert np.array_equal(result, create("pca", components=components).fit_transform(rows))


def test_pca_keeps_no_more_components_than_the_data_has():
    assert create("pca", components=50).fit(X[:5]).transform(X).shape == (60, 4)
    assert create("pca", components=50).fit(X).transform(X).shape == (60, 20)


def test_impute_uses_the_training_side():
    model = create("impute").fit([[1, np.nan], [2, np.nan], [9, np.nan]])
    assert model.transform([[np.nan, np.nan], [100, 5]]).tolist() == [[2, 0], [100, 5]]


def test_selection_agrees_with_scikit_learn_and_passes_over_repeats():
    expected = SelectKBest(k=5).fit(X, y).get_support(indices=True)
    assert np.array_equal(create("select_features", count=5).fit(X, y).selected_, expected)
    doubled = create("select_features", count=5).fit(np.hstack([X, -3 * X]), y)
    assert sorted(doubled.selected_ % 20) == expected.tolist()


def test_mutual_information_finds_what_a_mean_cannot():
    labels = np.abs(X[:, 0]) > 0.7
    model = create("select_features", count=1, by="mutual_information").fit(X, labels)
    assert model.selected_.tolist() == [0]


@pytest.mark.parametrize("name", SAMPLERS)
def test_samplers_balance_tiny_classes(name):
    labels = np.array(list("aaaaaaaabbc"))
    rows = np.arange(11.0)[:, None]
    new_rows, new_labels = create(name, seed=1).fit_resample(rows, labels)
    size = 1 if name == "undersample" else 8
    assert np.unique(new_labels, return_counts=True)[1].tolist() == [size] * 3
    assert np.array_equal(labels[new_rows[:, 0].astype(int)], new_labels)
    assert np.array_equal(create(name, seed=1).fit_resample(rows, labels)[0], new_rows)
    assert len(create(name).fit_resample(rows[:8], labels[:8])[0]) == 8


def columns(train, test, **parameters):
    extractor = create("columns", names=["x"], **parameters).fit(pd.DataFrame({"x": train}))
    features = extractor.transform(pd.DataFrame({"x": test}))
    return {name: values.tolist() for name, values in features.items()}


def test_numbers_are_read_as_people_type_them():
    test = ["1,5", " 2.5 ", "1e-3", "", "N/A", "#N/A", "unknown"]
    assert columns(["1", "2,0", "9", "NA"], test) == {"x": [1.5, 2.5, 0.001, 2, 2, 2, 2]}
    assert columns(["", "NA"], ["", "4"]) == {"x": [0, 4]}


def test_text_is_encoded_by_the_training_side():
    encoded = columns(["Yes", "yes ", "None", ""], ["YES", "none", "new", "n/a"])
    assert encoded == {"x=none": [0, 1, 0, 0], "x=yes": [1, 0, 0, 0]}
    assert columns(["007", "7"], ["7"], categorical=["x"]) == {"x=007": [0], "x=7": [1]}
    assert list(columns(list("abbcc"), ["a"], most_values=2)) == ["x=b", "x=c"]


@pytest.mark.parametrize(
    ("values", "message"),
    [(["41", "52", ">89"], "but also '>89'"), (["1,200", "950"], "decimals or thousands")],
)
def test_doubtful_numbers_are_named(values, message):
    with pytest.raises(InputError, match=message):
        columns(values, values)
