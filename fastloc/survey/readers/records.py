"""Logs in which each kind of line has its own pattern."""

import polars as pl

from fastloc.base.text import quoted
from fastloc.survey.readers.file import File
from fastloc.survey.readers.table import Table


class Log:
    def __init__(self, file: File) -> None:
        self.file = file
        self.lines = pl.Series("text", file.text().split("\n")).to_frame().with_row_index("line", 1)

    def records(self, tag: str, fields: str, kind: str) -> Table:
        """The named groups of `fields` in the lines that match `tag`, all of which must fit."""
        lines = self.lines.filter(pl.col("text").str.contains(tag))
        frame = lines["text"].str.extract_groups(fields).struct.unnest()
        table = Table(self.file, frame, lines["line"].cast(pl.Int64).to_numpy())
        if len(misfits := frame.to_series().is_null().arg_true()):
            problem = f"{quoted(lines['text'][misfits[0]])} is not {kind}; correct or remove it"
            raise table.error(problem, misfits[0])
        return table
