"""A resumed study must notice every edit to a user's method, and nothing else."""

import importlib
import subprocess
import sys

import pytest

import fastloc
from fastloc.study.external.fingerprint import fingerprint

METHOD = """
import functools, logging, threading
import numpy as np
import fastloc_test_helper as helper

OFFSET = 1.0
TABLE = {"weights": np.array([1, 2]), "names": {"a", "b", "c"}}
LOG = logging.getLogger(__name__)

@functools.cache
def cached():
    return 10

def make(scale):
    return lambda: scale

class Base:
    def fit(self, survey):
        self.x = 20

class Mine(Base):
    k = 30
    closure = staticmethod(make(40))

    def __init__(self, size=50):
        self.size = size

    @property
    def shift(self):
        return 60

    def locate(self, scan, heading=None):
        import fastloc_test_late
        LOG.debug("%s", TABLE)
        extra = sum(70 for _ in [0]) + fastloc_test_late.VALUE + helper.more() + cached()
        return self.x + self.k + self.closure() + self.size + self.shift + extra + OFFSET, 0

def unrelated():
    return 0  # a comment
"""
FILES = {
    "fastloc_test_mine": METHOD,
    "fastloc_test_helper": "def more():\n    return 80\n",
    "fastloc_test_late": "VALUE = 90\n",
}
EDITS = [*((f"{n}", f"{n + 1}") for n in range(10, 100, 10)), ("1.0", "2.0"), ("[1, 2]", "[1, 3]")]


@pytest.fixture
def written(tmp_path, monkeypatch):
    """Write the method's files with one edit, and import them afresh."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def forget():
        for name in FILES:
            sys.modules.pop(name, None)

    def write(old="", new=""):
        forget()
        for name, text in FILES.items():
            (tmp_path / f"{name}.py").write_text(text.replace(old, new) if old else text)
        importlib.invalidate_caches()
        return importlib.import_module("fastloc_test_mine").Mine()

    yield write
    forget()


def test_every_edit_to_what_it_uses_changes_the_hash(written):
    hashes = [fingerprint(written(*edit)).code_hash for edit in [(), *EDITS]]
    assert len(set(hashes)) == len(hashes)


def test_other_edits_and_another_process_keep_the_hash(written, tmp_path):
    original = fingerprint(written())
    assert fingerprint(written("return 0  # a comment", "return 5")) == original
    assert fingerprint(written("class Base", "\n\n# moved down\nclass Base")) == original
    assert (list(original.libraries), original.own_modules) == (["numpy"], sorted(FILES))
    code = (
        f"import sys; sys.path.insert(0, {str(tmp_path)!r}); import fastloc_test_mine as m\n"
        "from fastloc.study.external.fingerprint import fingerprint as f; print(f(m.Mine())[0])"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", code], text=True).strip()
        == original.code_hash
    )


@pytest.mark.parametrize("name", ["'weights.npy'", "__import__('pathlib').Path('weights.npy')"])
def test_a_data_file_that_the_method_names_is_hashed(written, tmp_path, name):
    def hashed(content):
        (tmp_path / "weights.npy").write_text(content)
        return fingerprint(written("OFFSET = 1.0", f"OFFSET = {name}")).code_hash

    assert hashed("1") == hashed("1") != hashed("2")


def test_a_class_that_has_no_file_is_hashed_too():
    def defined(x):
        namespace = {"__name__": "__main__"}
        exec(f"class Mine:\n    def locate(self, scan):\n        return {x}, 0", namespace)
        return fingerprint(namespace["Mine"]()).code_hash

    assert defined(1) == defined(1) != defined(2)


@pytest.mark.parametrize("jobs", [1, 2])
def test_resume_runs_an_edited_method_again(written, tmp_path, jobs):
    survey, test = fastloc.simulate(12, 4, per_point=2, test_points=4)

    def row(*edit):
        options = {"seconds": 0.001, "resume": tmp_path / "runs", "jobs": jobs}
        return fastloc.compare(survey, test, written(*edit), **options).rows[0]

    first, again, edited = row(), row(), row("return 80", "return 180")
    assert again == first  # timings too, so it was not run again
    assert edited.accuracy.mean == pytest.approx(first.accuracy.mean + 100, abs=0.1)
