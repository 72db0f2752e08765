"""Hash the code and the settings of a user's method, and find the libraries that it uses.

The hash follows the objects in memory, and not the files, so it also works in a notebook. It covers
every function, class and global value of the user's own that the method can reach, and the data
files that any of those name.
"""

import dis
import hashlib
import logging
import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property
from importlib import import_module
from importlib.metadata import packages_distributions, version
from pathlib import Path, PurePath
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np

import fastloc
from fastloc.study.external.sources import is_library

_DATA_FILE = re.compile(r".{1,1000}\.(?!py$)[A-Za-z]\w*")  # a name with a suffix
# Entries of a class that Python adds or that describe it, and so do not affect its results.
_BOOKKEEPING = {
    "__dict__",
    "__weakref__",
    "__doc__",
    "__slotnames__",
    "__firstlineno__",
    "_abc_impl",
}


class Fingerprint(NamedTuple):
    """What identifies a user's method."""

    code_hash: str
    libraries: dict[str, str]  # the version of each installed package that it refers to
    own_modules: list[str]  # the modules that it refers to and that are not installed


def fingerprint(method: object) -> Fingerprint:
    """Hash everything that `method` can reach."""
    digest, modules, file_names = hashlib.sha256(), set(), set()
    pending: list[Any] = [method]
    seen: dict[int, tuple[int, Any]] = {}  # it holds the values, so that no id is reused
    while pending:
        value = pending.pop()
        if isinstance(value, str | PurePath) and _DATA_FILE.fullmatch(str(value)):
            file_names.add(str(value))
        if isinstance(value, bytes):
            digest.update(b"%d:" % len(value) + value)
        elif value is None or isinstance(value, str | int | float | complex):
            digest.update(f"{value!a},".encode())
        elif type(value) is tuple:  # not by identity, as Python shares equal tuples only sometimes
            pending += reversed([len(value), *map(_whole, value)])
        elif id(value) in seen:
            digest.update(b"%d again" % seen[id(value)][0])
        else:
            seen[id(value)] = len(seen), value
            if isinstance(value, ModuleType):
                modules.add(value)
            pending += reversed(list(_parts(value)))
    installed = {module.__name__.partition(".")[0] for module in modules if is_library(module)}
    installed -= sys.stdlib_module_names
    packages = sorted(
        {name for top in installed for name in _packages().get(top, ())} - {"fastloc"}
    )
    libraries = {name: version(name) for name in packages}
    digest.update(repr(libraries).encode())
    own = [module for module in modules if not is_library(module)]
    digest.update(b"".join(_file_hashes(file_names, own)))
    return Fingerprint(digest.hexdigest(), libraries, sorted(module.__name__ for module in own))


def _file_hashes(names: set[str], modules: list[ModuleType]) -> Iterator[bytes]:
    """Hash each name that is a file, in the working folder or beside one of the modules."""
    files = (getattr(module, "__file__", None) for module in modules)
    folders = sorted({Path.cwd(), *(Path(file).parent for file in files if file)})
    for name in sorted(names):
        expanded = os.path.expanduser(name)  # noqa: PTH111 (Path's raises for an unknown user)
        paths = (folder / expanded for folder in folders)
        hashes = set()
        for path in filter(os.path.isfile, paths):
            with suppress(OSError), path.open("rb") as file:
                hashes.add(hashlib.file_digest(file, "sha256").digest())
        yield from sorted(hashes)


class _Namespace(NamedTuple):
    """All of a module's contents, as opposed to the module as the home of one function."""

    module: ModuleType


def _parts(value: Any) -> Iterator[Any]:
    """Yield what `value` is made of."""
    if isinstance(value, ModuleType):
        yield value.__name__
        file = Path(getattr(value, "__file__", None) or "")
        # A package can be reinstalled under one version, and an extension has no bytecode.
        if (is_library(value) or file.suffix != ".py") and file.is_file():
            yield file.read_bytes()
    elif isinstance(value, _Namespace):
        yield value.module
        if not is_library(value.module):
            names = vars(value.module).items()
            yield {name: _whole(item) for name, item in names if not name.startswith("__")}
    elif isinstance(value, type | FunctionType):
        module = sys.modules.get(value.__module__)
        yield from (module, value.__qualname__)
        if module is None or not is_library(module):
            yield from _class_parts(value) if isinstance(value, type) else _function_parts(value)
        elif isinstance(value, FunctionType):  # a library's decorator may wrap the user's function
            yield getattr(value, "__wrapped__", None)
    elif isinstance(value, CodeType):
        yield from (value.co_code, value.co_consts, value.co_names)
    elif type(value) is list:
        yield from (len(value), *map(_whole, value))
    elif type(value) is dict:
        yield list(value.items())
    elif isinstance(value, set | frozenset):
        yield sorted(value, key=repr)
    elif isinstance(value, np.ndarray) and value.dtype != object:
        yield from (np.ndarray, str(value.dtype), value.shape, value.tobytes())
    else:
        yield type(value)
        yield from _instance_parts(value)


def _instance_parts(value: Any) -> Iterator[Any]:
    if isinstance(value, property):
        yield value.fget
    elif isinstance(value, cached_property):
        yield value.func
    elif isinstance(value, fastloc.Model):
        yield value.to_bytes()
    elif not isinstance(value, logging.Logger):
        with suppress(Exception):  # such as a lock or an open file, which holds no settings
            if hasattr(value, "__wrapped__"):  # a static method, or Numba's or a cache's wrapper
                yield value.__wrapped__
                return
            reduced = value.__reduce_ex__(4)
            parts = [reduced] if isinstance(reduced, str) else reduced
            yield from (list(part) if isinstance(part, Iterator) else part for part in parts)


def _class_parts(kind: type) -> Iterator[Any]:
    yield kind.__bases__
    yield {name: item for name, item in vars(kind).items() if name not in _BOOKKEEPING}


def _function_parts(function: FunctionType) -> Iterator[Any]:
    yield from (function.__code__, function.__defaults__, function.__kwdefaults__)
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # the variable has no value yet
            yield _whole(cell.cell_contents)
    for instruction in _instructions(function.__code__):
        name = instruction.argval
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            yield _whole(function.__globals__.get(name))
        elif instruction.opname == "IMPORT_NAME":
            for candidate in (name, f".{name}"):
                with suppress(Exception):  # the method may be prepared for a failed import
                    yield _whole(import_module(candidate, function.__globals__.get("__package__")))


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _whole(value: Any) -> Any:
    return _namespace(value) if isinstance(value, ModuleType) else value


_namespace = cache(_Namespace)  # one for each module, so that circular imports end


_packages = cache(packages_distributions)
