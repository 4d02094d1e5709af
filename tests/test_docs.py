"""Runs the examples in the README and the docs, as a reader would."""

import importlib
import inspect
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(python|console)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
SECTIONS = re.findall(
    r"^## `([\w.]+)`$(.*?)(?=^## |\Z)",
    (ROOT / "docs" / "api.md").read_text("utf-8"),
    re.MULTILINE | re.DOTALL,
)


def run_commands(block, folder):
    """Run each `$ ` line. It must exit with 0, or with N if it ends in `# exits N`."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    for command in re.findall(r"^\$ ((?:.*\\\n)*.*)$", block, re.MULTILINE):
        expected = re.search(r"# exits (\d+)$", command)
        done = subprocess.run(
            command,
            shell=True,
            cwd=folder,
            env={**os.environ, "PATH": path},
            capture_output=True,
            text=True,
        )
        assert done.returncode == int(expected[1] if expected else 0), (command, done.stderr)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))], ids=lambda p: p.name
)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example"}
    for language, block in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            exec(compile(block, page.name, "exec", dont_inherit=True), names)
        else:
            run_commands(block, tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(
        r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text("utf-8")
    ):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)$", linked.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


@pytest.mark.parametrize(("module", "section"), SECTIONS, ids=[name for name, _ in SECTIONS])
def test_reference_has_every_public_name_with_its_parameters(module, section):
    package = importlib.import_module(module)
    names = re.findall(r"`(\w+)", section)
    assert set(package.__all__) - set(names) == set()
    for name, shown in re.findall(r"`(\w+)\((.*?)\)`", section):
        if name in package.__all__:
            real = list(inspect.signature(getattr(package, name)).parameters)
            listed = re.findall(r"(?:^|, )\**(\w+)", shown)
            if shown.endswith("…"):
                real = [parameter for parameter in real if parameter in listed]
            assert listed == real, name


def test_reference_has_a_section_for_each_package():
    assert len(SECTIONS) == 8
