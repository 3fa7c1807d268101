"""The five rules that no plugin or recipe can break."""

import dataclasses
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import GroupKFold, KFold, ShuffleSplit, StratifiedKFold

import brainmri_framework as bm
from brainmri_framework.evaluation.permutation import with_permuted_labels

pytestmark = pytest.mark.usefixtures("scratch_registry")
SEEN = []
ALONE = {"jobs": 1, "cache": False}


@pytest.fixture(autouse=True)
def forget():
    SEEN.clear()


class EveryOther(bm.Resampler):
    def split(self, samples):
        rows = np.arange(len(samples.labels))
        yield bm.Split(rows[::2], rows[1::2])


class Spy(ClassifierMixin, BaseEstimator):
    def __init__(self, knob=0):
        self.knob = knob

    def fit(self, X, y, groups):
        assert len(X) == len(y) == len(groups)
        SEEN.append((set(groups), X))
        self.classes_ = np.unique(y)
        return self

    def predict(self, X):
        return np.repeat(self.classes_[0], len(X))


class Memoriser(bm.Segmenter):
    """Outlines everything in a scan that it was trained on, and nothing in any other."""

    def fit(self, examples):
        self.known_ = [float(example.scan.pixels.sum()) for example in examples]

    def apply(self, scan):
        return scan.with_region(np.full(scan.shape, float(scan.pixels.sum()) in self.known_))


class Area(bm.Extractor):
    def extract_slice(self, image):
        return {"area": image.region.sum()}


@dataclass
class LearnedThreshold(bm.Segmenter):
    factor: float = 1.0

    def summarize(self, example):
        return example.scan.pixels[0][example.mask].tolist()

    def fit(self, summaries):
        self.threshold_ = float(np.min(np.concatenate(list(summaries)))) * self.factor

    def apply(self, scan):
        region = scan.pixels[0] >= self.threshold_
        return scan.with_region(region, tumor_scores=region.any(axis=(1, 2)))


def test_a_resampler_that_splits_a_patient_is_stopped(spots, small_recipe):
    bm.register(EveryOther)
    with pytest.raises(bm.LeakError, match=r"every_other.*both.*p0"):
        bm.run(small_recipe | {"resampler": "every_other"}, spots(), **ALONE)


@given(
    st.lists(st.tuples(st.integers(0, 15), st.sampled_from("abc")), min_size=2, max_size=80),
    st.sampled_from([KFold(2), GroupKFold(3), ShuffleSplit(2, random_state=0), "kfold", "holdout"]),
)
@settings(derandomize=True, database=None, deadline=None)
def test_any_samples_are_split_by_group_or_refused(rows, resampler):
    groups, labels = map(np.array, zip(*rows, strict=True))
    resampler = bm.create(resampler, seed=0) if isinstance(resampler, str) else resampler
    try:
        splits = bm.checked_splits(resampler, bm.Samples(labels, groups))
    except bm.InputError:
        assert len(set(groups)) < 5 or pd.Series(groups).groupby(labels).nunique().min() < 2
        return
    for train, test, *_ in splits:
        assert not set(groups[train]) & set(groups[test])
        assert sorted([*train, *test]) == list(range(len(rows)))


def test_scikit_learns_classes_register_in_one_line(spots, small_recipe, tmp_path):
    from sklearn.ensemble import ExtraTreesClassifier

    bm.register(StratifiedKFold, "stratified")
    bm.register(ExtraTreesClassifier)
    recipe = small_recipe | {
        "model": [{"extra_trees_classifier": {"n_estimators": 5}}],
        "resampler": {"stratified": {"n_splits": 3}},
    }
    result = bm.run(recipe, spots(), tmp_path / "run", **ALONE)
    assert result.predictions.groupby("patient")["split"].nunique().max() == 1
    predicted = bm.predict(tmp_path / "run", spots(), **ALONE)["predicted"]
    assert predicted.tolist() == spots().samples["label"].tolist()


@pytest.mark.parametrize("sampler", ["oversample", "smote", "undersample"])
def test_tuning_and_samplers_see_the_training_side_alone(spots, small_recipe, sampler):
    bm.register(Spy)
    dataset = spots()
    model = [sampler, {"spy": {"knob": {"tune": [0, 1]}}}]
    result = bm.run(small_recipe | {"model": model}, dataset, **ALONE)
    group_of = dict(dataset.samples[["patient", "group"]].to_numpy())
    # The refit comes first. Each side has 3 inner folds of 2 candidates, and its own fit.
    assert len(SEEN) == 4 * 7
    for split, tested in result.predictions.groupby("split")["patient"]:
        for groups, _ in SEEN[7 * (split + 1) : 7 * (split + 2)]:
            assert groups and not groups & {group_of[patient] for patient in tested}


def test_a_classifier_after_a_learning_segmenter_gets_out_of_fold_regions(spots):
    for component in (Memoriser, Area, Spy):
        bm.register(component)
    bm.run({"image": ["memoriser"], "features": ["area"], "model": ["spy"]}, spots(), **ALONE)
    assert len(SEEN) == 6
    assert all(not values.any() for _, values in SEEN)


@pytest.mark.parametrize("classifies", [False, True])
def test_the_test_patients_labels_and_masks_change_no_prediction(spots, tmp_path, classifies):
    bm.register(LearnedThreshold)
    bm.register(Area)
    splits = spots().samples[["sample"]].assign(split=0, side=["train"] * 32 + ["test"] * 16)
    splits.to_csv(tmp_path / "splits.csv", index=False)
    recipe = {"outline": ["learned_threshold"], "resampler": str(tmp_path / "splits.csv")}
    if classifies:
        recipe |= {"image": ["learned_threshold"], "features": ["area"], "model": ["lssvm"]}

    def scramble(masks):
        masks[8:] = masks[8:, ::-1, ::-1]
        return masks

    honest, changed = (bm.run(recipe, spots(how), jobs=1) for how in (None, scramble))
    assert honest.metrics["value"]["dice"] > 0.95 > changed.metrics["value"]["dice"]
    assert (honest.predictions["truth"] != changed.predictions["truth"]).any()
    pd.testing.assert_frame_equal(*(r.predictions.drop(columns="truth") for r in (honest, changed)))
    assert honest.outline_scores["outlined"].equals(changed.outline_scores["outlined"])


def test_a_step_sees_no_name_label_or_mask(spots, small_recipe):
    class Peeker(bm.Filter):
        def apply(self, scan):
            found = {field.name: getattr(scan, field.name) for field in dataclasses.fields(scan)}
            assert found.pop("given_region") is None
            assert not any(word in repr(found) for word in ("normal", "arrays/", "p1"))
            return scan

    bm.register(Peeker)
    whole = spots(labels=["a", "b"] * 6, unit="scan")
    recipe = small_recipe | {"image": ["given_region", "peeker"], "outline": ["largest_region"]}
    result = bm.run(recipe, whole, **ALONE)
    assert "dice" not in result.summary["metrics"]
    assert any("no Dice" in note for note in result.notes)


def test_a_given_region_must_exist_for_every_sample(spots, small_recipe):
    with pytest.raises(bm.InputError, match="give the label away, but 24 of 48"):
        bm.run(small_recipe | {"image": ["given_region"]}, spots(), **ALONE)


def test_a_split_by_sample_stands_beside_the_honest_score():
    generator = np.random.default_rng(0)
    # Each patient has a brightness of their own and a label that has nothing to do with it.
    images = [generator.integers(4, size=(8, 8, 8)) + 6 * patient for patient in range(30)]
    dataset = bm.dataset_from_arrays(images, ["yes", "no"] * 15, patients=range(30))
    recipe = {"features": [{"first_order": {"features": ["mean"]}}], "model": ["knn"]}
    plain, both = (
        bm.run(recipe | {"split_by": by}, dataset, **ALONE) for by in ("patient", "sample")
    )
    assert both.summary["metrics"] == plain.summary["metrics"]
    assert both.summary["metrics"]["accuracy"]["value"] < 0.6
    assert both.summary["optimistic"]["accuracy"]["value"] > 0.95
    assert both.summary["patient_level"]["accuracy"]["value"] < 0.6


def test_workers_and_the_cache_change_no_prediction(cohort):
    changes = {"model.classifier": {"random_forest": {"trees": 10}}, "resampler.folds": 4}
    machines = [ALONE, {"jobs": 3}, {"jobs": 2}]
    first, *others = (bm.run("lssvm", cohort, changes=changes, **m) for m in machines)
    for other in others:
        pd.testing.assert_frame_equal(first.predictions, other.predictions, check_exact=True)
        assert first.summary == other.summary


def test_the_permutation_test_tells_signal_from_none(spots, small_recipe):
    recipe = small_recipe | {"permutations": 19}
    real = bm.run(recipe, spots(), **ALONE).summary["permutation_test"]
    assert real["p"] == 1 / 20
    noise = bm.run(recipe, spots(labels=["yes", "yes", "no", "no"] * 3), **ALONE)
    assert noise.summary["permutation_test"]["p"] > 0.1


def test_labels_shuffled_between_real_patients_score_at_chance(real_data):
    dataset = bm.load_dataset(real_data / "cheng" / "manifest.csv")
    shuffled = [with_permuted_labels(dataset, seed) for seed in range(3)]
    results = [bm.run("lssvm", one, changes={"outline": None}) for one in shuffled]
    mean = np.mean([result.metrics["value"]["balanced_accuracy"] for result in results])
    assert mean == pytest.approx(1 / 3, abs=0.06)


def test_outline_steps_are_tuned_by_dice(spots):
    bm.register(LearnedThreshold)
    recipe = {"outline": [{"learned_threshold": {"factor": {"tune": [0.1, 0.9, 1.2]}}}]}
    tuning = bm.run(recipe, spots(), **ALONE).summary["tuning"]
    assert [*tuning["splits"], tuning["final"]] == [{"outline.learned_threshold.factor": 0.9}] * 6


def test_nested_tuning_agrees_with_scikit_learns_grid_search(tmp_path):
    from sklearn.model_selection import GridSearchCV

    generator = np.random.default_rng(0)
    table = pd.DataFrame(generator.normal(size=(150, 3)), columns=list("abc"))
    table["label"] = np.where(table["a"] ** 2 + generator.normal(size=150) > 1, "yes", "no")
    table.assign(patient=np.arange(150) // 3).to_csv(tmp_path / "table.csv", index=False)
    grid = {"gamma": [0.01, 1.0, 1000.0], "relative_width": [0.05, 1.0]}
    recipe = {"model": [{"lssvm": {name: {"tune": values} for name, values in grid.items()}}]}
    dataset = bm.load_dataset(tmp_path / "table.csv")
    final = bm.run(recipe | {"tuning": {"metric": "auc"}}, dataset, **ALONE).summary["tuning"][
        "final"
    ]
    splits = bm.inner_splits(table["label"], dataset.samples["group"], 3, 0)
    search = GridSearchCV(bm.create("lssvm"), grid, scoring="roc_auc", cv=[s[:2] for s in splits])
    search.fit(table[list("abc")], table["label"])
    assert final == {f"model.lssvm.{name}": value for name, value in search.best_params_.items()}


def test_shared_factorisations_choose_as_separate_fits_do(cohort, monkeypatch):
    quick = bm.run("lssvm-tuned", cohort, **ALONE)
    monkeypatch.delattr(type(bm.create("lssvm")), "predict_candidates")
    assert bm.run("lssvm-tuned", cohort, **ALONE).summary["tuning"] == quick.summary["tuning"]
