"""Choosing among the sheets of a workbook, the tables of a database or the matrices of a file."""

from fastloc.base.text import listed, quoted
from fastloc.survey.readers.source import Source


def choose_sheet(names: list[str], with_levels: list[str], kind: str, source: Source) -> str:
    if (wanted := source.options.get("sheet")) is not None:
        if wanted not in names:
            raise source.error(f"has no {kind} {quoted(wanted)}; choose from {listed(names)}")
        with_levels = [wanted]
    if not (found := with_levels or names):
        raise source.error("holds no scans; check that it is the right file")
    if len(found) > 1:
        raise source.error(
            f"has more than one {kind} ({listed(found)}); choose one, as in "
            f"--sheet {quoted(found[0])} (sheet=)"
        )
    others = [name for name in names if name != found[0]]
    source.notes.say(f"Read the {kind} {quoted(found[0])}{f', of {listed(names)}' * bool(others)}.")
    return found[0]
