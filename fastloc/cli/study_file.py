"""Read a study file. Its keys are the options of `fastloc compare`, and give their defaults."""

import tomllib
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple

import click

from fastloc.base.errors import InputError

# The names of `fastloc.compare`'s arguments, and plurals, are accepted too.
_SYNONYMS = {"sites": "site", "methods": "method", "seeds": "seed", "targets": "target"}


class Entry(NamedTuple):
    """A site or a method from a study file."""

    name: str | None
    value: Any
    folder: Path  # the one that its paths start from


def apply_study_file(context: click.Context, _: click.Parameter, path: Path | None) -> None:
    """Make the file's values the defaults of the command's options."""
    if path is None:
        return
    options = {
        option.opts[-1].removeprefix("--").replace("-", "_"): option
        for option in context.command.params
        if isinstance(option, click.Option) and option.name != "config"
    }
    defaults = {}
    for typed, value in _load(path).items():
        key = _SYNONYMS.get(typed, typed.replace("-", "_"))
        if key not in options:
            hint = "".join(f"; did you mean {near}?" for near in get_close_matches(key, options, 1))
            raise InputError(f"{path}: {typed!r} is not an option of fastloc compare{hint}")
        if options[key].name in defaults:
            raise InputError(f"{path}: gives {key} twice; keep one")
        defaults[options[key].name] = _default(options[key], value, path)
    context.default_map = defaults


def _load(path: Path) -> dict[str, Any]:
    try:
        content = path.read_bytes()
        is_utf16 = content.startswith((b"\xff\xfe", b"\xfe\xff"))
        return tomllib.loads(content.decode("utf-16" if is_utf16 else "utf-8-sig"))
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror})") from error
    except ValueError as error:
        raise InputError(f"{path}: is not TOML in UTF-8 ({error})") from error


def _default(option: click.Option, value: Any, path: Path) -> Any:
    items = value if isinstance(value, list) else [value]
    if option.name in ("sites", "methods"):
        pairs = value.items() if isinstance(value, dict) else [(None, item) for item in items]
        return [Entry(name, item, path.parent) for name, item in pairs]
    is_several = isinstance(value, list) and not option.multiple
    if is_several or any(isinstance(item, dict | list) for item in items):
        raise InputError(f"{path}: {option.opts[-1][2:]} cannot be {value!r}; give a single value")
    # As text, each value gets the same checks as on the command line.
    is_path = option.metavar in ("FILE", "FOLDER")
    texts = [str(path.parent / Path(str(item)).expanduser() if is_path else item) for item in items]
    return texts if option.multiple else texts[0]
