import json
import pickle
import subprocess
import sys

import numpy as np
import pytest

from brainmri_deep.network import network
from brainmri_framework import InputError, Scan, create, dataset_from_arrays, predict, run

SMALL = {"hidden_size": 12, "num_hidden_layers": 3, "num_attention_heads": 2, "patch_size": 8}


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def save_model(torch, tmp_path):
    """Saves a tiny model with random weights to `tmp_path`."""
    transformers = pytest.importorskip("transformers")

    def save(kind="dinov2", seed=0, **settings):
        torch.manual_seed(seed)
        config = transformers.AutoConfig.for_model(kind, **(settings or SMALL))
        model = transformers.AutoModel.from_config(config).eval()
        model.save_pretrained(tmp_path)
        return model

    return save


@pytest.fixture
def embed(tmp_path):
    def make(**parameters):
        return create("embedding", model=str(tmp_path), size=32, view="slice", **parameters)

    return make


@pytest.fixture
def scan():
    """Black and white only, so that scaling leaves it as it is."""
    return Scan.from_array(np.random.default_rng(0).integers(0, 2, (32, 32)))


def change_config(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_pools_match_the_model_run_directly(torch, save_model, embed, scan, tmp_path):
    model = save_model()
    scaling = {"image_mean": [0.1, 0.2, 0.3], "image_std": [0.5] * 3}
    (tmp_path / "preprocessor_config.json").write_text(json.dumps(scaling))
    batch = (torch.tensor(scan.pixels) - torch.tensor([0.1, 0.2, 0.3])[:, None, None]) / 0.5
    state = model(batch, output_hidden_states=True).hidden_states[2][0].detach().numpy()
    tokens = (state - state.mean(1, keepdims=True)) / np.sqrt(state.var(1, keepdims=True) + 1e-5)
    region = np.zeros(scan.shape, bool)
    region[0, 8:16, 16:24] = True
    extractor = embed(layers=[2], pools=["summary", "mean", "region"], spread=True)
    ours = extractor.extract(scan.with_region(region))
    expected = {
        "summary": tokens[0],
        "mean": tokens[1:].mean(axis=0),
        "mean_spread": tokens[1:].std(axis=0),
        "region": tokens[1 + 4 + 2],
        "region_spread": np.zeros(12),
    }
    assert list(ours) == [f"layer2_{name}" for name in expected]
    np.testing.assert_allclose(np.vstack([*ours.values()]), [*expected.values()], atol=1e-4)


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("vit", SMALL | {"intermediate_size": 8, "num_channels": 1}),
        ("dinov2_with_registers", SMALL),
        ("resnet", {"embedding_size": 4, "hidden_sizes": [8, 12], "depths": [1, 1]}),
    ],
)
def test_other_architectures_on_awkward_scans(save_model, embed, kind, settings):
    save_model(kind, **settings)
    extractor = embed(pools=["summary", "centre", "bright", "region"], spread=True)
    for pixels in (np.zeros((1, 1)), np.random.default_rng(0).normal(-3, 1, (2, 3, 9, 50))):
        scan = Scan.from_array(pixels)
        for values in extractor.extract(scan.with_region(~scan.region)).values():
            assert values.shape == (scan.shape[0], 12)
            assert np.isfinite(values).all()


def test_the_model_is_loaded_once_and_never_pickled(save_model, embed, scan):
    save_model()
    extractor, loads = embed(), network.cache_info().misses
    unused = pickle.dumps(extractor)
    first = extractor.extract(scan)["summary"]
    assert pickle.dumps(extractor) == unused
    np.testing.assert_array_equal(pickle.loads(unused).extract(scan)["summary"], first)
    assert network.cache_info().misses == loads + 1


def test_new_weights_change_the_cache_token_and_the_features(save_model, embed, scan):
    results = []
    for seed in (0, 1, 0):
        save_model(seed=seed)
        results.append((embed().cache_token(), embed().extract(scan)["summary"].tolist()))
    assert results[0] == results[2]
    assert results[0][0] != results[1][0]
    assert results[0][1] != results[1][1]


def test_pickled_weights_are_refused(torch, save_model, embed, scan, tmp_path):
    torch.save(save_model().state_dict(), tmp_path / "pytorch_model.bin")
    (tmp_path / "model.safetensors").unlink()
    with pytest.raises(InputError, match="safetensors"):
        embed().extract(scan)


def test_a_model_s_own_code_is_not_run(save_model, embed, scan, tmp_path):
    save_model()
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    classes = {"AutoConfig": "own.Config", "AutoModel": "own.Model"}
    change_config(tmp_path, model_type="own", auto_map=classes)
    with pytest.raises(InputError, match="never run"):
        embed().extract(scan)
    assert not (tmp_path / "ran").exists()


def test_faulty_models_are_named(save_model, embed, scan, tmp_path):
    save_model()
    with pytest.raises(InputError, match="layer 4, but the model's last is 3"):
        embed(layers=[4]).extract(scan)
    change_config(
        tmp_path, num_hidden_layers=4, stage_names=None, out_features=None, out_indices=None
    )
    with pytest.raises(InputError, match="weights lack"):
        embed().extract(scan)
    (tmp_path / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(InputError, match="cannot load"):
        embed().extract(scan)
    change_config(tmp_path, quantization_config={"quant_method": "none"})
    with pytest.raises(InputError, match="Use the plain weights"):
        embed().extract(scan)
    save_model("distilbert", dim=8, n_heads=2, n_layers=1, hidden_dim=8, vocab_size=8)
    with pytest.raises(InputError, match="not a model of pictures"):
        embed().extract(scan)


@pytest.mark.parametrize("recipe", ["deep", "tumor-type-deep"])
def test_recipes_run_and_their_saved_models_predict(save_model, tmp_path, recipe):
    save_model(**SMALL | {"num_hidden_layers": 12})
    labels, mask = ["bright", "dark"] * 6, np.pad(np.ones((12, 12)), 10)
    images = np.random.default_rng(0).normal(100, 3, (12, 32, 32)) * np.pad(np.ones((28, 28)), 2)
    images += [mask * (80 if label == "bright" else -80) for label in labels]
    data = dataset_from_arrays(images, labels, patients=range(12), masks=[mask] * 12)
    changes = {"features.embedding.model": str(tmp_path), "features.embedding.size": 32}
    result = run(recipe, data, tmp_path / "run", changes=changes, jobs=1)
    assert result.summary["metrics"]["accuracy"]["value"] == 1
    assert predict(tmp_path / "run", data, jobs=1)["predicted"].tolist() == labels


def errors_in_a_new_process(model, first="pass"):
    script = (
        f"import sys; {first}; from brainmri_framework import Scan, create; "
        "create('embedding', model=sys.argv[1]).extract(Scan.from_array([[1]]))"
    )
    return subprocess.run(
        [sys.executable, "-c", script, model], capture_output=True, text=True
    ).stderr


def test_a_missing_folder_is_named(torch, tmp_path):
    assert "is not a folder" in errors_in_a_new_process(tmp_path / "absent")


def test_without_torch_the_component_builds_and_says_what_to_install(tmp_path):
    (tmp_path / "config.json").touch()
    (tmp_path / "model.safetensors").touch()
    errors = errors_in_a_new_process(tmp_path, "sys.modules['torch'] = None")
    assert 'pip install ".[deep]"' in errors
