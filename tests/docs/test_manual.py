"""Runs the manual's examples, page by page, in a folder that has `scans`."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest

from brainmri_framework.authoring.describing import reference_page
from brainmri_framework.kinds import KINDS
from brainmri_framework.registry import registry

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def examples(page):
    """The blocks that need no data but `scans`. Those on public data write it as DATA."""
    blocks = re.findall(r"^```(sh|python|yaml)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
    return [(language, code) for language, code in blocks if "DATA" not in code]


@pytest.mark.parametrize("page", [p for p in PAGES[1:] if examples(p)], ids=lambda page: page.stem)
def test_the_examples_run(page, brainmri, cohort, tmp_path, monkeypatch, scratch_registry):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(cohort, "scans")
    for language, code in examples(page):
        if named := re.match(r"# (\S+\.(?:py|yaml))\n", code):
            Path(named[1]).write_text(code)
        elif language == "python":
            Path("example.py").write_text(code)
            runpy.run_path("example.py", run_name="__main__")
        elif language == "yaml":
            Path("part.yaml").write_text("extends: lssvm\n" * ("extends:" not in code) + code)
            brainmri("validate", "part.yaml")
        else:
            for line in code.splitlines():
                program, *arguments = shlex.split(line.partition(" > ")[0], comments=True)
                assert program == "brainmri"
                brainmri(*arguments)
                registry.cache_clear()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_component_reference_is_current():
    bundled = {
        name for name, p in registry().plugins.items() if p.distribution == "brainmri-framework"
    }
    entries = [entry for entry in registry().of_kind(*KINDS) if entry.plugin in bundled]
    assert (ROOT / "docs" / "components.md").read_text("utf-8") == reference_page(entries)
