"""The table that every format makes: columns of numbers or text, and each row's line number."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import DTypeLike

from fastloc.base.arrays import Array, Bools, Indices
from fastloc.base.errors import SurveyError
from fastloc.survey.readers.source import Source


@dataclass(frozen=True)
class Text:
    """A dictionary-encoded column of text, so that each distinct value is parsed only once."""

    codes: Indices  # (rows,) an index into `values`, or -1 for a gap
    values: Sequence[str]

    @classmethod
    def of(cls, cells: Sequence[str | None]) -> Self:
        values = [cell for cell in dict.fromkeys(cells) if cell]
        code_of = {None: -1, "": -1} | dict(zip(values, range(len(values)), strict=True))
        return cls(np.fromiter(map(code_of.__getitem__, cells), np.int64, len(cells)), values)

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Array) -> Self:
        codes = self.codes[rows]
        used = np.flatnonzero(np.bincount(codes + 1)[1:])
        new_code = np.full(len(self.values) + 1, -1)
        new_code[used] = np.arange(len(used))
        return type(self)(new_code[codes], [self.values[at] for at in used.tolist()])

    def map(
        self, convert: Callable[[str], Any], gap: Any = np.nan, dtype: DTypeLike = float
    ) -> Array:
        return np.fromiter([*map(convert, self.values), gap], dtype).take(self.codes)

    def renamed(self, rename: Callable[[str], str | None]) -> Self:
        names = self.of([*map(rename, self.values), None])
        return type(self)(names.codes.take(self.codes), names.values)


Column = Array | Text  # in an array of numbers, NaN is a gap


def column_of(cells: Sequence[Any]) -> Column:
    """A column from Python values. None is a gap."""
    kinds = set(map(type, cells))
    if kinds <= {int, float, type(None)}:
        with suppress(OverflowError):
            return np.array(cells, np.int64 if kinds == {int} else float)
    if not kinds <= {str, type(None)}:
        cells = [None if cell is None or cell != cell else str(cell) for cell in cells]
    return Text.of(cells).renamed(lambda text: text.encode(errors="replace").decode())


def as_text(column: Column) -> Text:
    if isinstance(column, Text):
        return column
    numbers, codes = np.unique(column, return_inverse=True)
    names = Text.of([str(n).removesuffix(".0") if n == n else None for n in numbers.tolist()])
    return Text(names.codes.take(codes), names.values)


def is_gap(column: Column) -> Bools:
    return column.codes < 0 if isinstance(column, Text) else np.isnan(column)


def concatenate(parts: Sequence[Column]) -> Column:
    if not any(isinstance(part, Text) for part in parts):
        return np.concatenate(parts)  # type: ignore[arg-type]
    texts = list(map(as_text, parts))
    names = Text.of([value for text in texts for value in (*text.values, None)])
    ends = np.cumsum([len(text.values) + 1 for text in texts])
    new_codes = np.split(names.codes, ends[:-1])
    codes = [new.take(text.codes) for new, text in zip(new_codes, texts, strict=True)]
    return Text(np.concatenate(codes), names.values)


class Nested(NamedTuple):
    """Readings that were listed inside the rows of another table, as in JSON."""

    table: "Table"  # a row for each reading
    parents: Indices  # the row that held each


@dataclass(frozen=True)
class Table:
    source: Source
    columns: Mapping[str, Column]
    lines: Indices
    named: bool = True  # or else its columns are called 1, 2, 3...
    roles: Mapping[str, str] = field(default_factory=dict)  # the columns that the format defines
    nested: Mapping[str, Nested] = field(default_factory=dict)
    declared_aps: Sequence[str] = ()  # these come first, heard or not
    decimal_comma_likely: bool = False

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, name: str) -> Column:
        return self.columns[name]

    def cell(self, name: str, row: int) -> str:
        return "".join(as_text(self[name][np.array([row])]).values)

    def error(self, problem: str, row: int | np.integer[Any]) -> SurveyError:
        return self.source.error(problem, int(self.lines[row]))

    def take(self, rows: Indices) -> Self:
        new_row = np.full(len(self), -1)
        new_row[rows] = np.arange(len(rows))
        nested = {}
        for name, (table, parents) in self.nested.items():
            kept = np.flatnonzero(new_row[parents] >= 0)
            nested[name] = Nested(table.take(kept), new_row[parents[kept]])
        columns = {name: column[rows] for name, column in self.columns.items()}
        return replace(self, columns=columns, lines=self.lines[rows], nested=nested)

    def drop(self, unwanted: Bools, what: str) -> Self:
        self.source.notes.count(f"Dropped {what}", unwanted.sum())
        return self.take(np.flatnonzero(~unwanted)) if unwanted.any() else self

    def with_roles(self, **columns: Column) -> Self:
        """With further columns, each named after its role."""
        roles = {**self.roles, **{role: role for role in columns}}
        return replace(self, columns={**self.columns, **columns}, roles=roles)

    def constant(self, text: str | None) -> Text:
        return Text.of([text])[np.zeros(len(self), np.int64)]


def stack(tables: Sequence[Table]) -> Table:
    """The consecutive parts of a long table as one."""
    if len(tables) == 1:
        return tables[0]
    columns = {
        name: concatenate([part.columns.get(name, part.constant(None)) for part in tables])
        for name in tables[0].columns
    }
    lines = np.concatenate([part.lines for part in tables])
    return replace(tables[0], columns=columns, lines=lines, nested={})


def distinct_names(names: Iterable[str]) -> list[str]:
    """A name for every column. A repeated name gets trailing spaces, which matching ignores."""
    seen: dict[str, int] = {}
    distinct = []
    for number, name in enumerate(names, 1):
        name = name.strip() or f"unnamed {number}"
        seen[name] = seen.get(name, -1) + 1
        distinct.append(name + " " * seen[name])
    return distinct
