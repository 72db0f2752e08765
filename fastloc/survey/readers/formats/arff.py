"""Weka's ARFF, dense or sparse."""

import re
from collections.abc import Iterator
from itertools import chain

from fastloc.base import limits
from fastloc.base.text import quoted
from fastloc.survey.readers.file import Block, File, count_bytes
from fastloc.survey.readers.formats import delimited
from fastloc.survey.readers.formats.dialect import Dialect
from fastloc.survey.readers.tables.table import Table, distinct_names

_QUOTED = r"""'(?:\\.|[^'\\])*+'|"(?:\\.|[^"\\])*+\""""
_ATTRIBUTE = re.compile(rf"(?mi)^[ \t]*@attribute\s+({_QUOTED}|[^\s{{]+)[ \t]*(.*)")
_CELL = re.compile(rf"""\s*+({_QUOTED}|[^,\t%]*+) *+([,\t]|%.*|$)""")
_SPARSE_CELL = re.compile(rf"(\d{{1,9}})\s+({_QUOTED}|[^\s,}}]+)")
_WEIGHT = re.compile(r",\s*\{[\d.eE+-]+\}\s*$")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


def read_arff(file: File) -> Iterator[Table]:
    blocks = file.blocks()
    first = next(blocks)
    data = re.search(rb"(?mi)^[ \t]*@data\b.*\n?", first.data)
    header = first.data[: data.end()].decode() if data else ""
    attributes = _ATTRIBUTE.findall(header)
    if not 0 < len(attributes) <= limits.MAX_APS:
        raise file.error(f"needs 1 to {limits.MAX_APS:,} @attribute lines, then @data; correct it")
    for name, kind in attributes:
        if kind.lower().startswith("relational"):
            raise file.error(f"{quoted(name)} is a relational attribute; flatten it")
        if order := re.match(r"(?i:date)\W+([dM])", kind):  # a pattern such as dd/MM/yyyy
            file.options.setdefault("date_order", "dmy" if order[1] == "d" else "mdy")
    # A cell that a sparse row omits is 0, or a nominal attribute's first value.
    omitted = [
        _cells(kind[1:].rpartition("}")[0])[0] if kind.startswith("{") else "0"
        for _, kind in attributes
    ]
    body = chain([first.after(header.count("\n") + (header[-1] != "\n"))], blocks)
    plain = (_as_csv(block, omitted, file) for block in body)
    first = next(plain)
    sample = [
        line.split(",") for line in first.data[: 1 << 16].decode(errors="ignore").split("\n")[:40]
    ]
    names = distinct_names([_unquoted(name) for name, _ in attributes])
    return delimited.tables(chain([first], plain), file, Dialect(",", names, True, 0, sample))


def _as_csv(block: Block, omitted: list[str], file: File) -> Block:
    if not any(mark in block.data for mark in b"'\"{%\t"):
        return block._replace(data=re.sub(rb"\?(?<![^,\s]\?)(?= *(?:[,\n]|$))", b"", block.data))
    if count_bytes(block.data, "\n") * len(omitted) > limits.MAX_DENSE_CELLS // 8:
        raise file.error("has too many cells; write it as a long table", block.line)
    rows = []
    for number, line in enumerate(block.data.decode().split("\n"), block.line):
        line = _WEIGHT.sub("", line.strip())
        if line.startswith("{"):
            cells = omitted.copy()
            for index, cell in _SPARSE_CELL.findall(line):
                if int(index) >= len(cells):
                    raise file.error(f"there is no attribute {index}; correct the index", number)
                cells[int(index)] = _csv_cell(cell)
        else:
            cells = _cells(line)
        rows.append(",".join(cells))
    return block._replace(data="\n".join(rows).encode())


def _cells(line: str) -> list[str]:
    cells = []
    for cell, end in _CELL.findall(line):
        cells.append(_csv_cell(cell.strip()))
        if end not in (",", "\t"):
            break
    return cells


def _csv_cell(cell: str) -> str:
    text = "" if cell == "?" else _unquoted(cell)
    return '"' + text.replace('"', '""') + '"' if re.search('[",\n\r]', text) else text


def _unquoted(cell: str) -> str:
    if len(cell) < 2 or cell[0] not in "'\"":
        return cell
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), cell[1:-1])
