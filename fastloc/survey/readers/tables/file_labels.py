"""Labels that a file's name gives to all its scans, by a template such as `{floor}/{x},{y}`."""

import re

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
    """`*` stands for any text. The template must match the end of the path, without its suffix."""
    pieces = re.split(r"\{(\w*)\}", template)
    roles = pieces[1::2]
    if not roles or len(set(roles) & set(_FIELDS)) < len(roles):
        raise InputError(
            f"{template!r} is not a template for file labels; write it like '{{zone}}' or "
            f"'{{x}}_{{y}}_*', and choose from {', '.join(_FIELDS)}"
        )
    pieces[::2] = (re.escape(text).replace(r"\*", "[^/]*?") for text in pieces[::2])
    pieces[1::2] = (f"(?P<{role}>{_FIELDS[role]})" for role in roles)
    return re.compile(f"(?i)/{''.join(pieces)}$")


def with_file_labels(table: Table) -> Table:
    source = table.source
    if not source.path.name:
        return table
    path = _SUFFIX.sub("", source.path.absolute().as_posix())
    if not (template := source.options.get("file_labels")):
        point = re.search(rf"/({_NUMBER})([,;_ ]+)({_NUMBER})$", path)
        likely = f"{{x}}{point[2]}{{y}}" if point else "{zone}"
        source.notes.label_advice[f"--file-labels '{likely}' (file_labels=)"] = None
        return table
    if not (found := pattern_of(template).search(path)):
        raise source.error(f"its name does not fit {quoted(template)}; rename it or leave it out")
    source.notes.say(f"From each file's name: {', '.join(found.groupdict())}.")
    return table.with_roles(**{role: table.constant(v) for role, v in found.groupdict().items()})
