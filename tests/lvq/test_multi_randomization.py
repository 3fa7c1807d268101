import numpy as np
import pytest

from brainmri_framework import InputError, Samples, checked_splits, create

GROUPS = np.arange(200) // 5
SAMPLES = Samples(np.where(GROUPS < 2, "rare", np.where(GROUPS % 2, "a", "b")), GROUPS)


def splits(samples=SAMPLES, **parameters):
    return checked_splits(create("multi_randomization", **parameters), samples)


def test_fifty_different_holdouts_train_on_every_class():
    found = splits()
    assert len({tuple(split.test) for split in found}) == 50
    for split in found:
        assert set(SAMPLES.labels[split.train]) == {"a", "b", "rare"}
        assert len(split.test) / 200 == pytest.approx(0.3, abs=0.05)


def test_each_shuffle_of_folds_tests_every_sample_once():
    found = splits(shuffles=3, folds=4)
    assert len(found) == 12
    for start in (0, 4, 8):
        tested = np.concatenate([split.test for split in found[start : start + 4]])
        assert sorted(tested) == list(range(200))
    assert all("rare" in SAMPLES.labels[split.train] for split in found)


def test_more_shuffles_extend_fewer_and_seeds_differ():
    few, many, other = splits(shuffles=2), splits(shuffles=5), splits(shuffles=2, seed=1)
    assert np.array_equal(few[1].test, many[1].test)
    assert not np.array_equal(few[1].test, other[1].test)


def test_a_class_of_one_patient_cannot_be_in_every_fold():
    with pytest.raises(InputError, match="class 'lone' has too few patients"):
        splits(Samples(np.where(GROUPS == 0, "lone", "rest"), GROUPS), folds=3)
