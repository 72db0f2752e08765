"""Every example in the README and the manual runs, and prints what its page shows."""

import os
import runpy
import sys
from pathlib import Path

import pytest

import fastloc
from tests.docs.examples import run_examples
from tests.export.tools import require

ROOT = Path(__file__).parents[2]
PAGES = [
    "README.md",
    *sorted(page.relative_to(ROOT).as_posix() for page in ROOT.glob("docs/**/*.md")),
]
TOOLS = {
    "docs/tutorial.md": ["make", "cc"],
    "docs/guides/compiled-python.md": ["cc"],
    "docs/guides/embedding.md": ["make", "cmake", "cc", "aarch64-linux-gnu-gcc", "qemu-aarch64"],
    "docs/guides/javascript.md": ["make", "clang", "wasm-ld", "node", "npm"],
}

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the examples use a POSIX shell")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A reader's working folder, with the tutorial's files and a stand-in for the radio."""
    survey, test = fastloc.simulate(points=108, aps=8, rooms=12, per_point=10, headings=0)
    fastloc.write(survey, tmp_path / "survey.csv")
    fastloc.write(test, tmp_path / "test.csv")

    command = tmp_path / "bin" / "fastloc"
    command.parent.mkdir()
    command.write_text('#!/bin/sh\nexec python -m tests.docs.without_radio "$@"\n')
    command.chmod(0o755)
    monkeypatch.setenv("PATH", f"{command.parent}:{Path(sys.executable).parent}", os.pathsep)
    monkeypatch.setenv("PYTHONPATH", str(ROOT), os.pathsep)
    monkeypatch.setenv("CFLAGS", "-O0 -DFLOC_WIDTH=4")  # the export's fastest build
    monkeypatch.setenv("WASM_CFLAGS", "-O0")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_run(page, folder):
    require(*TOOLS.get(page, []))
    run_examples(ROOT / page)


@pytest.mark.parametrize(
    ("block", "complaint"),
    [
        ("```sh\nfalse\ntrue\n```", "failed"),
        ('```python\nprint("2 m")\n```\n```text title="Output"\n2 km\n```', "not in the output"),
        ('```c title="unused.c"\nint x;\n```', "no command uses"),
        ("```c\nint x;\n```", "give this block a title"),
        ("    indented", "needs a fence"),
    ],
)
def test_a_wrong_or_unchecked_example_fails(folder, block, complaint):
    page = folder / "page.md"
    page.write_text(f"# Page\n\n{block}\n")
    with pytest.raises(AssertionError, match=complaint):
        run_examples(page)


def test_the_tutorials_pictures_can_be_drawn(tmp_path):
    images = ROOT / "docs" / "images"
    runpy.run_path(images / "draw.py")["main"](tmp_path)
    assert {file.name for file in tmp_path.iterdir()} == {
        file.name for file in images.glob("*.png")
    }
