"""Rows from any tabular source, which remember where in it they came from."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from fastloc.base.arrays import Bools, Indices
from fastloc.base.errors import SurveyError
from fastloc.survey.readers.source import Source

POLARS_ERRORS = (pl.exceptions.PolarsError, pl.exceptions.PanicException)
TEXT = (pl.String, pl.Categorical, pl.Enum)


@dataclass(frozen=True)
class Table:
    source: Source
    frame: pl.DataFrame
    lines: Indices  # of each row in the source
    named: bool = True  # or else its columns are called 1, 2, 3...
    decimal_comma_likely: bool = False

    def error(self, problem: str, row: int) -> SurveyError:
        return self.source.error(problem, int(self.lines[row]))

    def take(self, rows: Indices) -> Self:
        return replace(self, frame=self.frame[rows], lines=self.lines[rows])

    def drop(self, unwanted: Bools, what: str) -> Self:
        self.source.notes.count(f"Dropped {what}", unwanted.sum())
        return self.take(np.flatnonzero(~unwanted)) if unwanted.any() else self

    def with_frame(self, frame: pl.DataFrame) -> Self:
        return replace(self, frame=frame, named=True)


def stack(tables: list[Table]) -> Table:
    frame = pl.concat([table.frame for table in tables], how="vertical_relaxed")
    return replace(tables[0], frame=frame, lines=np.concatenate([table.lines for table in tables]))


def distinct_names(names: list[str]) -> list[str]:
    """A name for every column. A repeated one gets trailing spaces, which nothing heeds."""
    seen: dict[str, int] = {}
    distinct = []
    for number, name in enumerate(names, 1):
        name = name.strip() or f"unnamed {number}"
        # polars takes ^...$ and * for patterns
        name = f" {name}" if name == "*" or name.startswith("^") else name
        seen[name] = seen.get(name, -1) + 1
        distinct.append(name + " " * seen[name])
    return distinct
