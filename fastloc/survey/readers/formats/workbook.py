"""Workbooks. A sheet is read as text, so that titles and gaps are handled as they are in CSV."""

import io
import re
import zipfile
from collections.abc import Iterator

import fastexcel

from fastloc.base import forks
from fastloc.survey.readers.file import Block, File
from fastloc.survey.readers.formats import delimited
from fastloc.survey.readers.formats.frames import POLARS_ERRORS
from fastloc.survey.readers.formats.sheets import choose_sheet
from fastloc.survey.readers.tables.table import Table

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>')


def read_workbook(file: File) -> Iterator[Table]:
    forks.refuse_if_polars_would_hang()
    file.row_word, file.is_spreadsheet = "row", True
    content = file.binary()
    try:
        _refuse_stray_cells(content, file)
        book = fastexcel.read_excel(content)
        sheets = (
            book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            for name in book.sheet_names
        )
        texts = {
            sheet.name: sheet.to_polars().write_csv(include_header=False, separator="\t")
            for sheet in sheets
            if sheet.width and (sheet.visible == "visible" or file.options.get("sheet"))
        }
    except (fastexcel.FastExcelError, zipfile.BadZipFile, *POLARS_ERRORS) as error:
        raise file.error("is a damaged workbook, or none; save it again as .xlsx") from error
    with_levels = [
        name for name, text in texts.items() if text.count("\t-") + text.count("\n-") > 1
    ]
    text = texts[choose_sheet(list(texts), with_levels, "sheet", file)]
    return delimited.tables([Block(1, text.encode())], file)


def _refuse_stray_cells(content: bytes, file: File) -> None:
    """The parser allocates the whole rectangle around a sheet's cells, and aborts if it cannot."""
    if not content.startswith(b"PK"):
        return
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        for sheet in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, archive.namelist()):
            cells = _FILLED_CELL.findall(archive.read(sheet))
            column = max({cell[0] for cell in cells}, key=lambda c: (len(c), c), default=b"")
            width = sum((letter - 64) * 26**at for at, letter in enumerate(reversed(column)))
            height = max((int(cell[1]) for cell in cells), default=0)
            if width * height > 1000 * (len(cells) + 500):
                raise file.error(
                    f"has stray cells far from its table, out to column {column.decode()} and "
                    f"row {height}; delete them, or copy the table to a new workbook"
                )
