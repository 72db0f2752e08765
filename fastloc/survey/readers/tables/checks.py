"""Whether what was read makes sense as a survey. `as_is` skips these checks."""

import re

import numpy as np

from fastloc.survey.readers.source import Source
from fastloc.survey.readers.tables.names import MAC, plain
from fastloc.survey.readers.tables.roles import Schema
from fastloc.survey.readers.tables.table import Table, Text
from fastloc.survey.survey import Survey

_ENOUGH_TO_JUDGE = 16
_OVERRIDE = "If that is right, give --as-is (as_is=True)"


def check_orientation(table: Table, schema: Schema) -> None:
    if not schema.aps or table.source.options.get("as_is"):
        return
    for at, (name, column) in enumerate(table.columns.items()):
        if isinstance(column, Text) and len(table) > 1 and np.diff(column.codes).all():
            is_key = plain(name) == "bssid" or (at == 0 and len(column.values) == len(table))
            if is_key and all(re.fullmatch(MAC, value) for value in column.values):
                raise table.source.error(
                    "seems to have a row for each AP and a column for each scan; transpose it. "
                    + _OVERRIDE
                )


def check_survey(survey: Survey, source: Source) -> None:
    levels, lengths = survey.readings.values, survey.readings.lengths
    if source.options.get("as_is") or source.options.get("like") is not None:
        return
    if len(levels) > _ENOUGH_TO_JUDGE and levels.min() == levels.max():
        raise source.error(
            f"every level is {levels[0]:g} dBm; check which columns hold the levels, and their "
            f"scale. {_OVERRIDE}"
        )
    if len(levels) > _ENOUGH_TO_JUDGE and len(survey.aps) > 1 and np.mean(lengths > 1) < 0.02:
        raise source.error(
            "each scan has only one reading, so the rows are probably single packets; give them "
            f"as a table with the columns time, ap and rssi, and with no scan column. {_OVERRIDE}"
        )
