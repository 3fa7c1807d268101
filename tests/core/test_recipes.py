import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from brainmri_framework import InputError, load_recipe
from brainmri_framework.recipe.changes import parse_settings
from brainmri_framework.recipe.document import as_yaml, parse, plain
from brainmri_framework.registry import registry


@pytest.fixture
def write(tmp_path):
    def write(text, name="recipe.yaml", encoding="utf-8"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text, encoding=encoding)
        return tmp_path / name

    return write


def parameters(recipe, section, position=-1):
    return recipe.steps[section][position].parameters


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("features: [glcm]\nmodel:\n  - lsvm", ["line 3", "Did you mean 'lssvm'", "Allowed: "]),
        ("model:\n  - lssvm:\n      gama: 1", ["line 3", "Did you mean 'gamma'", "sigma2"]),
        ("model:\n  - lssvm:\n      gamma: -1", ["line 3", "greater than 0"]),
        ("model:\n  - lssvm: {kernel: rfb}", ["line 2", "Did you mean 'rbf'", "linear"]),
        ("model: [lssvm]\nfeaturs: [glcm]", ["line 2", "Did you mean 'features'"]),
        ("model: [lssvm]\ndata:\n  chanels: flair", ["line 3", "Did you mean 'channels'"]),
        ("model:\n  - lssvm\n  - standardize", ["line 2", "one classifier, last"]),
        ("model: [lssvm]\nimage:\n  - glcm", ["line 3", "'glcm' is a"]),
        ("model:\n  - lssvm:\n    gamma: 1", ["line 2", "indented"]),
        ("model: [lssvm]\nmodel: [svm]", ["line 2", "twice"]),
        ("model:\n\t- lssvm", ["line 2", "not valid YAML"]),
        ("model: lssvm", ["line 1", "list"]),
        ("model: [lssvm]\nfeatures:\n - glcm\n - glcm", ["line 4", "`id`"]),
        ("model:\n - lssvm: {gamma: {tune: [1, -1]}}", ["line 2", "greater than 0"]),
        ("model:\n - lssvm: {gamma: {tune: {low: 2, high: 1}}}", ["line 2", "low < high"]),
        ("model:\n - best_of: {classifier: {lssvm: {gama: 1}}}", ["line 2", "'gamma'"]),
        ("extends: recipe.yaml", ["line 1", "circle"]),
        ("extends: lssvm\nset:\n  model.svm.C: 1", ["line 3", "unknown step 'svm'"]),
        ("seed: !!python/object/apply:os.getcwd []", ["line 1", "plain data"]),
        ("model: " + "[" * 5000, ["line 1", "nested"]),
        ("seed: &loop [*loop]", ["line 1", "nested"]),
    ],
)
def test_a_wrong_recipe_names_the_file_the_line_and_the_remedy(write, text, expected):
    path = write(text)
    with pytest.raises(InputError) as error:
        load_recipe(path)
    for part in [str(path), *expected]:
        assert part in str(error.value)


def test_limits_count_aliases_and_bytes(write):
    levels = [f"l{n}: &l{n} [{', '.join([f'*l{n - 1}'] * 10)}]" for n in range(1, 12)]
    with pytest.raises(InputError, match="100,000 values"):
        load_recipe(write("\n".join(["l0: &l0 x", *levels])))
    with pytest.raises(InputError, match="1,000,000 bytes"):
        load_recipe(write("#" * 1_000_001))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_words_and_numbers_mean_what_they_look_like(write, encoding):
    text = "data: {normal: no, exclude: [007]}\r\nmodel:\r\n  - lssvm: {gamma: 1e-3}\r\n"
    recipe = load_recipe(write(text, encoding=encoding))
    assert (recipe.data.normal, recipe.data.exclude) == ("no", ["007"])
    assert parameters(recipe, "model")["gamma"] == 0.001


def test_extends_takes_paths_from_each_file(write, tmp_path):
    write("extends: lssvm\ndata: {path: scans, channels: flair}\nseed: 4", "base/base.yaml")
    recipe = load_recipe(write("extends: base/base.yaml\nmodel.lssvm.gamma: 3\ndata: {unit: scan}"))
    assert recipe.data.path == str(tmp_path / "base" / "scans")
    assert (recipe.data.channels, recipe.data.unit) == (["flair"], "scan")
    assert (recipe.protocol.seed, parameters(recipe, "model")["gamma"]) == (4, 3)


@pytest.mark.parametrize(
    ("setting", "steps", "key", "value"),
    [
        ("model.lssvm.gamma=5", ["standardize", "lssvm"], "gamma", 5),
        ("model.classifier.kernel=linear", ["standardize", "lssvm"], "kernel", "linear"),
        ("model.lssvm={gamma: 2}", ["standardize", "lssvm"], "gamma", 2),
        ("model.classifier={svm: {C: 7}}", ["standardize", "svm"], "C", 7),
        ("model.standardize=null", ["lssvm"], "gamma", 10),
        ("model=[minmax, {knn: {neighbors: 2}}]", ["minmax", "knn"], "neighbors", 2),
    ],
)
def test_dotted_keys(setting, steps, key, value):
    recipe = load_recipe("lssvm", parse_settings([setting]))
    assert [step.id for step in recipe.steps["model"]] == steps
    assert parameters(recipe, "model")[key] == value


def test_a_repeated_step_is_addressed_by_its_id():
    twice = {"outline": ["median", {"median": {"id": "again"}}, "otsu"]}
    recipe = load_recipe(twice, {"outline.again.size": 7, "resampler.folds": 3})
    assert [parameters(recipe, "outline", n)["size"] for n in (0, 1)] == [3, 7]
    assert recipe.resampler.parameters["folds"] == 3
    with pytest.raises(InputError, match="several 'median'"):
        load_recipe({"outline": ["median", "median"]}, {"outline.median.size": 5})


def test_ranges_keep_whole_numbers_whole():
    changes = {
        "model.lssvm.gamma": {"tune": {"low": 1, "high": 10, "log": True, "steps": 3}},
        "image.kmeans.clusters": {"tune": {"low": 2, "high": 5, "steps": 3}},
    }
    recipe = load_recipe("lssvm", changes)
    assert [tuned.grid() for tuned in recipe.tuned] == [[2, 4, 5], [1, 3.16228, 10]]
    drawn = recipe.changed({"tuning": {"search": "random", "trials": 7}}).candidates
    assert len({str(choice) for choice, _ in drawn}) == 7


@pytest.mark.parametrize("name", [entry.name for entry in registry().of_kind("recipe")])
def test_a_bundled_file_is_valid_and_reads_back_when_filled_in(name, brainmri, write):
    filled = brainmri("validate", name).stdout
    assert brainmri("validate", write(filled, f"{name}.yaml")).stdout == filled


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-9, 99) | st.floats(-1e30, 1e30) | st.text(max_size=6),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.text("abe1", min_size=1), inner, max_size=3)
    ),
    max_leaves=6,
)
WORDS = [
    "model",
    "image",
    "data",
    "resampler",
    "tuning",
    "seed",
    "lssvm",
    "kmeans",
    "gamma",
    "tune",
    "id",
    "classifier",
    "path",
]


@given(VALUES)
@settings(derandomize=True, database=None, deadline=None)
def test_written_values_read_back(value):
    assert plain(parse(as_yaml({"key": value}), "here")) == {"key": value}


@given(st.lists(st.sampled_from(WORDS), min_size=1, max_size=4), VALUES | st.sampled_from(WORDS))
@settings(derandomize=True, database=None, deadline=None, max_examples=400)
def test_any_change_gives_a_recipe_or_a_message(path, value):
    try:
        recipe = load_recipe("lssvm", {".".join(path): value})
    except InputError as error:
        assert str(error)
    else:
        assert load_recipe(recipe.written()).written() == recipe.written()


def test_choices_in_any_case_and_pasted_spaces_give_the_same_recipe(write):
    clean = "data: {unit: scan}\nfeatures:\n  - glcm: {features: [asm]}\nmodel:\n  - lssvm:\n"
    clean += "      kernel: rbf\n"
    typed = clean.replace("scan", "Scan").replace("asm", "ASM").replace("rbf", "RBF")
    expected = load_recipe(write(clean)).written()
    assert load_recipe(write(typed.replace(" ", "\xa0"))).written() == expected
