import errno
import importlib
import sys

import numba
import pytest
from numba.core import caching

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
def kernel_answering(tmp_path, monkeypatch):
    """Imports a kernel anew, as a later process would. Its answer comes from another file."""
    (tmp_path / "jit_caller.py").write_text(CALLER)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def load(answer):
        (tmp_path / "jit_callee.py").write_text(CALLEE.format(answer))
        for name in ("jit_caller", "jit_callee"):
            sys.modules.pop(name, None)
        importlib.invalidate_caches()
        jit._digest_of_sources.cache_clear()
        return importlib.import_module("jit_caller").outer

    return load


def test_a_kernel_is_reused_until_a_callee_changes(kernel_answering):
    for answer, hits in [(1, 0), (1, 1), (2, 0)]:
        outer = kernel_answering(answer)
        assert (outer(), outer.stats.cache_hits.total()) == (answer, hits)


@pytest.mark.parametrize(
    ("owner", "method", "error"),
    [
        (caching._CacheLocator, "ensure_cache_path", errno.EROFS),
        (caching.IndexDataCacheFile, "save", errno.ENOSPC),
    ],
    ids=["read-only", "full"],
)
def test_a_disk_that_takes_no_cache_does_no_harm(
    owner, method, error, kernel_answering, monkeypatch
):
    def refuse(*arguments):
        raise OSError(error, "refused")

    monkeypatch.setattr(owner, method, refuse)
    assert kernel_answering(3)() == 3


def test_a_users_generated_function_still_compiles():
    assert numba.njit(eval("lambda x: x + 1", {}))(1) == 2
