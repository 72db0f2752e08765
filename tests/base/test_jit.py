import errno
import importlib
import os
import sys

import numba
import pytest
from numba.core import event

from fastloc.base import jit

CALLER = """
from fastloc.base.jit import kernel
from jit_callee import inner

@kernel
def outer():
    return inner()
"""
CALLEE = """
from fastloc.base.jit import subkernel

@subkernel
def inner():
    return {}
"""


@pytest.fixture
def kernel_returning(tmp_path, monkeypatch):
    """Imports a kernel again, as a later process would. Its result comes from another file."""
    (tmp_path / "jit_caller.py").write_text(CALLER)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def load(answer):
        (tmp_path / "jit_callee.py").write_text(CALLEE.format(answer))
        for name in ("jit_caller", "jit_callee"):
            sys.modules.pop(name, None)
        importlib.invalidate_caches()
        jit._source_digest.cache_clear()
        return importlib.import_module("jit_caller").outer

    return load


def test_a_kernel_is_reused_until_a_callee_changes(kernel_returning):
    for answer, compiles in [(1, True), (1, False), (2, True)]:
        outer = kernel_returning(answer)
        with event.install_recorder("numba:compile") as compilations:
            assert outer() == answer
        assert bool(compilations.buffer) == compiles


def test_a_kernel_runs_where_no_folder_is_writable(kernel_returning, monkeypatch):
    def refuse(*arguments, **options):
        raise OSError(errno.EROFS, "read-only")

    monkeypatch.setattr(os, "makedirs", refuse)
    assert kernel_returning(3)() == 3


def test_a_kernel_runs_on_a_full_disk(kernel_returning, tmp_path):
    resource = pytest.importorskip("resource")
    outer, limits = kernel_returning(3), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        answers = [outer(), outer()]
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert answers == [3, 3]
    assert not list(tmp_path.rglob("*.nbc"))


def test_a_users_generated_function_still_compiles():
    assert numba.njit(eval("lambda x: x + 1", {}))(1) == 2
