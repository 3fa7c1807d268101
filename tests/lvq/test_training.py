import numpy as np
import pytest

from brainmri_framework import InputError, create
from brainmri_lvq.codebook import starting_codebook, vectors_per_class
from brainmri_lvq.competition import winners
from brainmri_lvq.som import organize
from brainmri_lvq.training import Rule, rate_schedule, train


def by_the_formulas(name, vectors, names, rows, labels, order, decimals):
    vectors, own = vectors.copy(), np.full(len(vectors), 0.3)
    for step, row in enumerate(order):
        distances = np.linalg.norm(vectors - rows[row], axis=1)
        competing = distances if decimals is None else distances.round(decimals)
        pair = np.argsort(competing, kind="stable")[:2]
        signs = np.where(names[pair] == labels[row], 1.0, -1.0)
        in_window = distances[pair].min() / distances[pair].max() > 0.7 / 1.3
        if name.endswith("lvq1"):
            signs[1] = 0
        elif name.endswith("lvq3") and signs.sum() == 2:
            signs *= 0.1
        elif signs.sum() or not in_window or (name == "lvq2" and signs[0] > 0):
            continue
        for vector, sign in zip(pair, signs, strict=True):
            rate = own[vector] if name[0] == "o" else 0.3 * (1 - step / len(order))
            vectors[vector] += sign * rate * (rows[row] - vectors[vector])
            own[vector] = min(0.3, own[vector] / (1 + sign * own[vector]))
    return vectors


@pytest.mark.parametrize("decimals", [None, 0, 1])
@pytest.mark.parametrize("name", ["lvq1", "olvq1", "lvq2", "lvq21", "lvq3", "olvq3"])
def test_each_rule_follows_its_formula(name, decimals):
    random = np.random.default_rng(0)
    labels = np.arange(90) % 3
    rows = random.normal(size=(90, 7)) + 1.5 * np.eye(7)[labels]
    order = random.integers(13, 90, 300)
    ((rule, rates),) = create(name, iterations=300)._passes()
    found = train(rows[:13], labels[:13], rows, labels, order, rates, rule, decimals)
    expected = by_the_formulas(name, rows[:13], labels[:13], rows, labels, order, decimals)
    np.testing.assert_allclose(found, expected, atol=1e-9)
    assert not np.allclose(found, rows[:13])


@pytest.mark.parametrize(
    ("decimals", "draw", "moved"), [(None, 0, 2), (1, 0, 2), (0, 0, 1), (0, 0.5, 2), (0, 0.99, 3)]
)
def test_near_winners_tie_and_the_draw_picks_one(decimals, draw, moved):
    vectors, first = np.array([[1.6], [1.4], [0.6], [-1.0]]), np.zeros(1, np.intp)
    labels, rates, draws = np.zeros(4, np.intp), np.array([0.5]), np.array([float(draw)])
    found = train(vectors, labels, np.zeros((1, 1)), first, first, rates, Rule(), decimals, draws)
    assert np.flatnonzero(found != vectors).tolist() == [moved]


def test_rates_decay():
    assert rate_schedule(0.4, 4, "linear") == pytest.approx([0.4, 0.3, 0.2, 0.1])
    assert rate_schedule(0.4, 2, "inverse") == pytest.approx([0.4, 0.4 / 51])
    assert rate_schedule(0.4, 2, "constant") == pytest.approx([0.4, 0.4])


def test_a_codebook_that_flies_apart_is_refused():
    rows = np.random.default_rng(0).random((100, 2))
    model = create("lvq1", vectors=1, iterations=200_000, rate=0.9, decay="constant")
    with pytest.raises(InputError, match="flew apart"):
        model.fit(rows, np.arange(100) % 10)


@pytest.mark.parametrize(
    ("sizes", "total", "even", "expected"),
    [
        ([600, 300, 100], 10, False, [6, 3, 1]),
        ([997, 2, 1], 10, False, [8, 1, 1]),
        ([600, 300, 2], 10, True, [4, 4, 2]),
        ([5, 0, 5, 5], 2, False, [1, 0, 1, 1]),
        ([2, 3], 40, False, [2, 3]),
    ],
)
def test_vectors_are_shared_among_classes(sizes, total, even, expected):
    assert vectors_per_class(np.array(sizes), total, even).tolist() == expected


@pytest.mark.parametrize("total", [3, 17, 50])
def test_a_codebook_starts_from_distinct_samples_of_each_class(total):
    random = np.random.default_rng(0)
    labels = random.integers(3, size=50)
    vectors, names = starting_codebook(np.arange(50.0)[:, None], labels, total, "even", random)
    samples = vectors[:, 0].round().astype(int)
    assert len(np.unique(samples)) == total
    assert np.array_equal(labels[samples], names)


@pytest.mark.parametrize("name", ["lvq1", "olvq1", "multipass_lvq"])
def test_a_row_that_repeats_gets_its_commonest_label(name):
    rows = np.random.default_rng(0).random((200, 2)) + 1
    labels = np.where(rows[:, 0] > 1.5, "abnormal", "normal")
    rows[:60], labels[:60], labels[:3] = 0, "normal", "abnormal"
    for seed in range(10):
        model = create(name, decimals=1, random_state=seed).fit(rows, labels)
        assert model.predict([[0, 0]]) == "normal"


def test_winners_are_the_nearest_vectors_even_far_from_the_origin():
    rows, vectors = np.split(np.random.default_rng(0).random((500, 5)) + 1e9, [200])
    expected = np.linalg.norm(rows[:, None] - vectors, axis=2).argmin(axis=1)
    assert np.array_equal(winners(rows, vectors), expected)


@pytest.mark.parametrize(("width", "height"), [(8, 6), (1, 9), (30, 1), (1, 1)])
def test_the_map_follows_its_formula(width, height):
    random = np.random.default_rng(0)
    rows, units = random.random((50, 3)), random.random((width * height, 3))
    order, rates = random.integers(50, size=150), rate_schedule(0.3, 150, "linear")
    radii = np.linspace(4, 0.3, 150)
    line, column = np.divmod(np.arange(width * height), width)
    places = column + line % 2 / 2 + 1j * line * np.sqrt(3) / 2
    expected = units.copy()
    for row, rate, radius in zip(rows[order], rates, radii, strict=True):
        gaps = np.abs(places - places[np.linalg.norm(expected - row, axis=1).argmin()])
        expected += rate * np.exp(-(gaps[:, None] ** 2) / (2 * radius**2)) * (row - expected)
    np.testing.assert_allclose(organize(units, width, rows, order, rates, radii), expected)
