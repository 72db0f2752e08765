"""Labels that a file's name gives to all its scans, by a template such as `{floor}/{x},{y}`."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from shlex import quote

from fastloc.base.errors import InputError
from fastloc.base.text import quoted
from fastloc.survey.readers.tables.table import Table

_NUMBER, _NAME = r"-?\d+(?:\.\d+)?", r"[^/]+?"
_FIELDS = {
    **dict.fromkeys(("x", "y", "z", "longitude", "latitude"), _NUMBER),
    **dict.fromkeys(("zone", "floor", "building", "device", "heading"), _NAME),
}
_SUFFIX = re.compile(r"(?i)( ?\(\d+\))?(\.[a-z]\w*)?(\.(gz|bz2|xz|zip))?$")  # (1) marks a copy


def pattern_of(template: str) -> re.Pattern[str]:
    """`*` is any text, and `#` a number or date. It must match the end of the suffixless path."""
    pieces = re.split(r"\{(\w*)\}", template)
    roles = pieces[1::2]
    if not roles or len(set(roles) & set(_FIELDS)) < len(roles):
        raise InputError(
            f"{template!r} is not a template for file labels; write it like '{{zone}}' or "
            f"'{{x}}_{{y}}_*', and choose from {', '.join(_FIELDS)}"
        )
    pieces[::2] = (
        re.escape(text).replace(r"\*", "[^/]*?").replace(r"\#", r"\d[\d_ .:T-]*")
        for text in pieces[::2]
    )
    pieces[1::2] = (f"(?P<{role}>{_FIELDS[role]})" for role in roles)
    return re.compile(f"(?i)/{''.join(pieces)}$")


def with_file_labels(table: Table) -> Table:
    source = table.source
    if not (source.path.name and (template := source.options.get("file_labels"))):
        return table
    if not (found := pattern_of(template).search(_without_suffix(source.path))):
        raise source.error(f"its name does not fit {quoted(template)}; rename it or leave it out")
    source.notes.say(f"From each file's name: {', '.join(found.groupdict())}.")
    return table.with_roles(**{role: table.constant(v) for role, v in found.groupdict().items()})


def template_advice(files: Sequence[Path]) -> list[str]:
    """The option that most likely gives these files their places, if their names differ."""
    paths = list(map(_without_suffix, files))
    first = paths[0].rpartition("/")[2]
    axes = iter(["{x}", "{y}", "{z}"])
    points = [re.sub(r"(?<!\d)-?\d{1,4}(\.\d+)?(?!\d)", lambda _: next(axes, "*"), first)]
    points = [point for point in points if "{y}" in point and "*" not in point]
    # Files that share a folder or a stem are probably several scans of one place.
    for template in [*points, "{zone}/*", "{zone}_#", "{zone}-#", "{zone}"]:
        with suppress(InputError):
            found = list(map(pattern_of(template).search, paths))
            if all(found) and len({match.groups() for match in found if match}) > 1:
                return [f"--file-labels {quote(template)} (file_labels=)"]
    return []


def _without_suffix(path: Path) -> str:
    return _SUFFIX.sub("", path.absolute().as_posix())
