import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.model_selection import StratifiedGroupKFold

from brainmri_framework import InputError, Samples, checked_splits, create
from brainmri_sklearn.resamplers import grouped_holdout, grouped_kfold

cohorts = st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 15)), min_size=2, max_size=60)


def samples_of(labels, groups, **columns):
    table = {"sample": [f"s{row}" for row in range(len(labels))], "patient": "", **columns}
    return Samples(np.array(list(labels)), np.array(groups), pd.DataFrame(table))


def patients_with_slices(seed):
    random = np.random.default_rng(seed)
    groups = np.repeat(np.arange(60), random.integers(1, 30, 60))
    return random.choice(3, 60, p=[0.5, 0.3, 0.2])[groups], groups


@settings(derandomize=True, deadline=None, database=None)
@given(cohorts, st.integers(2, 8), st.integers(0, 99))
def test_kfold_tests_every_sample_once_and_keeps_groups_whole(rows, folds, seed):
    samples = samples_of(*zip(*rows, strict=True))
    resampler = create("kfold", folds=folds, seed=seed)
    if len(set(samples.groups)) < folds:
        with pytest.raises(InputError, match=f"{folds} folds need at least {folds} patients"):
            checked_splits(resampler, samples)
        return
    splits = checked_splits(resampler, samples)
    assert len(splits) == folds
    assert sorted(np.concatenate([split.test for split in splits])) == list(range(len(rows)))


@settings(derandomize=True, deadline=None, database=None)
@given(cohorts, st.floats(0.01, 0.99), st.integers(0, 99))
def test_holdout_keeps_every_class_in_training(rows, test, seed):
    samples = samples_of(*zip(*rows, strict=True))
    classes = set(samples.labels)
    if all(set(samples.labels[samples.groups != group]) != classes for group in samples.groups):
        with pytest.raises(InputError, match="would lose a class"):
            grouped_holdout(samples.labels, samples.groups, test, seed)
        return
    (split,) = checked_splits(create("holdout", test=test, seed=seed), samples)
    assert set(samples.labels[split.train]) == classes


def test_folds_are_as_even_as_scikit_learns():
    def unevenness(labels, tests):
        return np.std([np.bincount(labels[t], minlength=3) / np.bincount(labels) for t in tests])

    ours, theirs = [], []
    for seed in range(10):
        labels, groups = patients_with_slices(seed)
        ours.append(unevenness(labels, [s.test for s in grouped_kfold(labels, groups, 5, seed)]))
        peer = StratifiedGroupKFold(5, shuffle=True, random_state=seed)
        theirs.append(unevenness(labels, [t for _, t in peer.split(labels, labels, groups)]))
    assert np.mean(ours) < 1.5 * np.mean(theirs)


def test_many_single_samples_are_dealt_evenly():
    labels = np.arange(100_000) % 10 == 0
    for split in grouped_kfold(labels, np.arange(100_000), 5, 0):
        assert np.bincount(labels[split.test]).tolist() == [18_000, 2_000]
    held = grouped_holdout(labels, np.arange(100_000), 0.3, 0).test
    assert np.bincount(labels[held]).tolist() == [27_000, 3_000]


def test_a_class_of_two_patients_is_never_missing_from_training():
    labels, groups = patients_with_slices(0)
    labels[groups < 2] = 3
    for seed in range(20):
        assert all(3 in labels[split.train] for split in grouped_kfold(labels, groups, 5, seed))


@pytest.mark.parametrize("name", ["kfold", "holdout"])
def test_seeds_and_repeats_differ_and_are_reproducible(name):
    samples = Samples(*patients_with_slices(1))

    def tests(**parameters):
        return [tuple(split.test) for split in create(name, **parameters).split(samples)]

    assert tests(seed=1) == tests(seed=1) != tests(seed=2)
    assert len(set(tests(repeats=4))) == 4 * len(tests())


def test_holdout_tests_patients_of_every_size():
    labels, groups = patients_with_slices(2)
    splits = list(create("holdout", repeats=50).split(Samples(labels, groups)))
    assert set(np.concatenate([groups[split.test] for split in splits])) == set(groups)
    assert np.mean([len(split.test) / len(labels) for split in splits]) == pytest.approx(0.3, 0.05)


def test_leave_one_patient_out():
    splits = checked_splits(create("leave_one_patient_out"), samples_of("abab", [7, 3, 7, 5]))
    assert [split.test.tolist() for split in splits] == [[1], [3], [0, 2]]


def test_leave_one_out_names_its_splits_and_drops_a_patient_of_two_sites():
    samples = samples_of("ababab", [0, 1, 2, 2, 3, 4], site=list("xxxyyy"))
    first, second = checked_splits(create("leave_one_out", column="Site"), samples)
    assert (first.name, first.test.tolist(), first.train.tolist()) == ("x", [0, 1, 2], [4, 5])
    assert (second.name, second.train.tolist()) == ("y", [0, 1])
    assert "1 of 3 training samples" in first.note


@pytest.mark.parametrize(
    ("column", "sites", "message"),
    [
        ("sit", ["x", "y"], "Did you mean 'site'"),
        ("site", ["x", ""], "empty for s1"),
        ("site", ["x", "x"], "at least 2 values"),
    ],
)
def test_leave_one_out_explains_a_bad_column(column, sites, message):
    with pytest.raises(InputError, match=message):
        checked_splits(create("leave_one_out", column=column), samples_of("ab", [0, 1], site=sites))


def test_given_split_keeps_the_test_side_whole():
    sides = ["train", "train", "train", "test", "test", ""]
    samples = samples_of("abaaba", [0, 1, 2, 2, 3, 4], side=sides)
    (split,) = checked_splits(create("given_split"), samples)
    assert (split.train.tolist(), split.test.tolist()) == ([0, 1], [3, 4])
    assert "1 of 3 training samples" in split.note
    assert "1 samples are on neither" in split.note


def test_given_split_refuses_to_lose_a_class_or_to_guess_the_sides():
    samples = samples_of("abb", [0, 1, 1], side=["train", "train", "test"])
    with pytest.raises(InputError, match="left of the class b"):
        checked_splits(create("given_split"), samples)
    with pytest.raises(InputError, match="Training and Testing folders"):
        checked_splits(create("given_split"), samples_of("ab", [0, 1], side=""))
