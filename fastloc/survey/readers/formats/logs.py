"""Logs in which each kind of line has its own pattern."""

import re
from collections.abc import Sequence

import numpy as np

from fastloc.base.text import quoted
from fastloc.survey.readers.source import Source
from fastloc.survey.readers.tables.table import Table, Text


def records(lines: Sequence[str], tag: str, fields: str, form: str, source: Source) -> Table:
    """The lines that start with `tag`. Each named group of `fields` is a column and its role."""
    has_tag, pattern = re.compile(tag).match, re.compile(fields)
    numbers = [number for number, line in enumerate(lines, 1) if has_tag(line)]
    rows = []
    for number in numbers:
        if not (found := pattern.match(lines[number - 1])):
            problem = f"{quoted(lines[number - 1])} is not {form}; correct or remove it"
            raise source.error(problem, number)
        rows.append(found.groups())
    columns = {
        name: Text.of([row[at - 1] for row in rows]) for name, at in pattern.groupindex.items()
    }
    return Table(source, {}, np.array(numbers, np.int64)).with_roles(**columns)
