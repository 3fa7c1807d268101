import json
import os
import site
import subprocess
import sysconfig
import venv
from pathlib import Path
from types import SimpleNamespace

import jsonschema
import pandas as pd
import pytest

import brainmri_framework as bm
from brainmri_framework.kinds import KINDS
from brainmri_framework.recipe.document import plain, read_document
from brainmri_framework.registry import Plugin, registry


def hook(**components):
    return bm.hookimpl(lambda: components)


def test_faulty_plugins_are_named_and_the_rest_work(scratch_registry, brainmri):
    def crash():
        raise ImportError("No module named 'absent'")

    modules = {
        "typo": SimpleNamespace(brainmri_filter=hook(a="x:A")),
        "bare": SimpleNamespace(brainmri_filters=dict),
        "future": SimpleNamespace(BRAINMRI_API=2, brainmri_filters=hook(b="x:B")),
        "rival": SimpleNamespace(brainmri_classifiers=hook(svm="sklearn.svm:LinearSVC")),
        "lazy": SimpleNamespace(brainmri_filters=hook(gone="absent:Gone")),
    }
    scratch_registry.add(Plugin("crash"), crash)
    for name, module in modules.items():
        scratch_registry.add(Plugin(name), lambda module=module: module)
    shown = brainmri("plugins").stdout
    for text in (
        "'crash': it failed to load: ImportError: No module named 'absent'",
        "'typo': unknown hook 'brainmri_filter'. Did you mean 'brainmri_filters'?",
        "'bare': its hook brainmri_filters lacks the @hookimpl",
        "'future': it was made for API version 2",
        "sklearn.svm or rival.svm",
    ):
        assert text in shown
    with pytest.raises(bm.InputError, match=r"'sklearn\.svm' or 'rival\.svm'"):
        bm.create("svm")
    with pytest.raises(bm.PluginError, match="plugin 'lazy' cannot load its filter 'gone'"):
        bm.create("gone")
    assert type(bm.create("rival.svm")).__name__ == "LinearSVC"
    assert bm.create("glcm", levels=32).levels == 32


def test_the_schema_accepts_bundled_files_and_finds_mistakes(brainmri):
    validator = jsonschema.Draft202012Validator(json.loads(brainmri("schema").stdout))
    for entry in registry().of_kind("recipe"):
        validator.validate(plain(read_document(entry.target)))
    assert validator.is_valid({"model": [{"lssvm.lssvm": {"gamma": {"tune": [1, 2]}}}]})
    for step in ("lsvm", {"lssvm": {"gama": 1}}, {"lssvm": {"gamma": -1}}, "glcm"):
        assert not validator.is_valid({"model": [step]})


def test_a_new_plugin_of_every_kind_installs_and_joins_a_study(
    brainmri, cohort, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    names = [f"my-{kind}" for kind in KINDS]
    for name, kind in zip(names, KINDS, strict=True):
        brainmri("new-plugin", name, "--kind", kind)
    assert "exists" in brainmri("new-plugin", names[0], status=2).stderr
    assert "installed" in brainmri("new-plugin", "glcm", status=2).stderr
    # The scratch environment sees this one's packages, and installs into its own folder.
    venv.create("scratch", symlinks=os.name == "posix")
    paths = sysconfig.get_paths("venv", {"base": "scratch", "platbase": "scratch"})
    lines = [f"import site; site.addsitedir({folder!r})\n" for folder in site.getsitepackages()]
    Path(paths["purelib"], "outer.pth").write_text("".join(lines))

    def python(*arguments):
        command = [Path(paths["scripts"], "python").absolute(), "-m", *arguments]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    python("pip", "install", "--no-index", "--no-build-isolation", *(f"./{name}" for name in names))
    assert f"{2 * len(KINDS)} passed" in python("pytest", "-q", *names)
    python("brainmri_framework", "compare", *names, "lssvm", "--data", cohort, "--out", "out")
    board = pd.read_csv("out/leaderboard.csv").set_index("recipe")
    assert board.loc[names, "balanced_accuracy"].between(0, 1).all()
