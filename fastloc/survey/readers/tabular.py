"""Tables as surveys. A wide one has a row per scan, and a long one a row per reading."""

from collections.abc import Iterable, Iterator
from itertools import chain

from fastloc.base.text import listed
from fastloc.survey.names import ap_key
from fastloc.survey.readers import delimited, labels
from fastloc.survey.readers.columns import Layout, find_layout
from fastloc.survey.readers.file import File
from fastloc.survey.readers.levels import Levels
from fastloc.survey.readers.long import long_survey
from fastloc.survey.readers.roles import ap_in
from fastloc.survey.readers.rows import of_split, without_furniture
from fastloc.survey.readers.table import Table, stack
from fastloc.survey.survey import Survey


def read_csv(file: File) -> Iterator[Survey]:
    file.guards_formulas = True
    return surveys_of(delimited.tables(file.blocks(), file))


def surveys_of(blocks: Iterable[Table]) -> Iterator[Survey]:
    """The scans in consecutive parts of one table."""
    tables = (table for table in map(without_furniture, blocks) if table.frame.height)
    first = next(tables, None)
    if first is None:
        return
    layout = find_layout(first)
    if first.source.options.get("split") and "split" not in layout.roles:
        first.source.notes.say("No column marks a split, so every row was kept.")
    chosen = (of_split(table, layout.roles.get("split")) for table in chain([first], tables))
    tables = (table for table in chosen if table.frame.height)
    if layout.aps:
        levels, aps = Levels(first.source), _ap_names(first, layout)
        yield from (_wide_survey(table, layout, levels, aps) for table in tables)
        return
    if isinstance(first.source, File):
        first.source.hold_to_limits()  # a scan's rows can be anywhere, so all are kept
    if parts := list(tables):
        yield long_survey(stack(parts), layout.roles)


def _ap_names(table: Table, layout: Layout) -> list[str]:
    if not table.named:
        return [f"ap{number}" for number in range(1, len(layout.aps) + 1)]
    names = [ap_in(column.strip()) for column in layout.aps]
    column_of: dict[int, str] = {}
    for name, column in zip(names, layout.aps, strict=True):
        if (twin := column_of.setdefault(ap_key(name), column)) != column:
            pair = listed([twin.strip(), column.strip()])
            raise table.source.error(f"the columns {pair} are the same AP; rename or remove one")
    return names


def _wide_survey(table: Table, layout: Layout, levels: Levels, aps: list[str]) -> Survey:
    readings = levels.heard(table, layout.aps)
    places = labels.place_columns(table, layout.roles)
    return labels.survey_of(table, layout.roles, places, readings, aps)
