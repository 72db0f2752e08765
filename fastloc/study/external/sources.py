"""Tell the user's own source files from fastloc's and from those of installed libraries."""

import hashlib
import site
import sys
import sysconfig
from pathlib import Path
from traceback import walk_tb
from types import ModuleType

import fastloc
import fastloc_ext

_OUR_FOLDERS = [Path(package.__path__[0]) for package in (fastloc, fastloc_ext)]
_LIBRARY_FOLDERS = [
    *_OUR_FOLDERS,
    *map(Path, (sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages())),
]


def is_library(module: ModuleType) -> bool:
    """Return whether a module is installed, and so is not the user's own."""
    if module.__name__.partition(".")[0] in sys.stdlib_module_names - {"__main__"}:
        return True
    file = getattr(module, "__file__", None)
    return module.__name__ != "__main__" and file is not None and _is_installed(Path(file))


def own_line(error: BaseException) -> str | None:
    """Return the last line of the user's code that ran before an error, as "mine.py, line 7"."""
    for frame, line in reversed(list(walk_tb(error.__traceback__))):
        file = Path(frame.f_code.co_filename)
        if file.is_absolute() and not _is_installed(file):  # Cython's file names are relative
            return f"{file.name}, line {line}"
    return None


def fastloc_hash() -> str:
    """Hash fastloc's own source, which changes under one version while a method is developed."""
    digest = hashlib.sha256()
    for folder in _OUR_FOLDERS:
        for file in sorted([*folder.rglob("*.py"), *folder.rglob("*.h")]):
            digest.update(file.read_bytes())
    return digest.hexdigest()


def _is_installed(file: Path) -> bool:
    return any(map(file.is_relative_to, _LIBRARY_FOLDERS))
