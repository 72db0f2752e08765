"""The runtime's own sources, as the extension was built from them."""

import re
from collections.abc import Collection, Iterable
from pathlib import Path

import fastloc_ext

_HOME = Path(fastloc_ext.__file__).parent
_RUNTIME = _HOME / "runtime"
_INCLUDE = re.compile(r'^(?:#ifdef FLOC_WITH_(\w+)\n)?#include "(floc_\w+\.h)"', re.MULTILINE)

X86_PATHS = ("avx512", "avx2")  # fastest first


def get_include() -> str:
    """The folder of C headers for Cython code that does `cimport fastloc`."""
    return str(_RUNTIME)


def engines() -> list[str]:
    """The kinds of step that a build can leave out."""
    return [engine for engine, _ in _INCLUDE.findall(_read(_RUNTIME / "floc_steps.h")) if engine]


def headers(entry_points: Iterable[str], chosen_engines: Collection[str]) -> dict[str, str]:
    """These headers and all that they include, with the settings of the x86 paths, by name."""
    texts, waiting = {}, list(entry_points)
    while waiting:
        if (name := waiting.pop()) not in texts:
            texts[name] = _read(_RUNTIME / name)
            includes = _INCLUDE.findall(texts[name])
            waiting += [other for engine, other in includes if engine in ("", *chosen_engines)]
    texts["targeted.h"] = _read(_HOME / "paths" / "targeted.h")
    # As headers, since Arduino compiles every .c file that it finds.
    return texts | {f"{path}.h": _read(_HOME / "paths" / f"{path}.c") for path in X86_PATHS}


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8")
