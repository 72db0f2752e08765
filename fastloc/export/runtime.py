"""Find the runtime's C sources, which are installed with the extension."""

import posixpath
import re
from collections.abc import Collection, Iterable
from pathlib import Path

import fastloc_ext

_HOME = Path(fastloc_ext.__file__).parent
_RUNTIME = _HOME / "runtime"
_INCLUDE = re.compile(r'^(?:#ifdef FLOC_WITH_(\w+)\n)?#include "([\w./]+)"', re.MULTILINE)
_TARGET = re.compile(r'^#define FLOC_TARGET "(.+)"', re.MULTILINE)


def get_include() -> str:
    """Find the C headers that Cython code needs for `cimport fastloc`.

    Returns
    -------
    str
        The folder to add to the extension's `include_dirs`.
    """
    return str(_RUNTIME)


def engines() -> list[str]:
    """The kinds of step that a build can leave out."""
    includes = _INCLUDE.findall(_read(_RUNTIME / "steps" / "floc_steps.h"))
    return [engine for engine, _ in includes if engine]


def x86_paths() -> list[str]:
    """The extra CPU paths of x86-64, fastest first: the fastest one needs the most extensions."""
    targets = {path.stem: _TARGET.search(_read(path)) for path in _HOME.glob("paths/*.c")}
    extensions = {path: target[1].count(",") for path, target in targets.items() if target}
    return sorted(extensions, key=extensions.__getitem__, reverse=True)


def headers(entry_points: Iterable[str], chosen_engines: Collection[str]) -> dict[str, str]:
    """The text of each header that an export needs, by its path in the runtime's folder.

    These are the entry points, everything that they include for the chosen engines, and the
    settings of the x86 paths.
    """
    texts, waiting = {}, list(entry_points)
    while waiting:
        if (name := waiting.pop()) not in texts:
            texts[name] = _read(_RUNTIME / name)
            waiting += [
                posixpath.normpath(posixpath.join(posixpath.dirname(name), included))
                for engine, included in _INCLUDE.findall(texts[name])
                if engine in ("", *chosen_engines)
            ]
    texts |= {name: _read(_HOME / "paths" / name) for name in ("targeted.h", "x86_features.h")}
    # Renamed to .h, since Arduino compiles every .c file that it finds.
    return texts | {f"{path}.h": _read(_HOME / "paths" / f"{path}.c") for path in x86_paths()}


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8")
