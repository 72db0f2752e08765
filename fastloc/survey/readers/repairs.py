"""Text tables that are not quite CSV: what can be mended, and what must be refused."""

import re

import polars as pl

from fastloc.survey.readers.dialect import Dialect, split
from fastloc.survey.readers.file import Block
from fastloc.survey.readers.roles import names_no_ap, role_of
from fastloc.survey.readers.source import Source

_HAS_A_NUMBER = r"^(?:[^#].*[,;|\s])?-?\d+([.,]\d+)?\s*($|[,;|\s])"


def without_padding(data: bytes, separator: str) -> bytes:
    """`a   b` as `a b` where spaces separate, and otherwise `a, "b"` as `a,"b"`."""
    if separator == " ":
        return b"\n".join(b" ".join(line.split()) for line in data.split(b"\n"))
    mark = separator.encode()
    if b'"' not in data or (mark + b' "' not in data and b'" ' + mark not in data):
        return data
    parts = data.split(b'"')
    parts[::2] = [part.strip(b" ") or part for part in parts[::2]]
    return b'"'.join(parts)


def well_formed(block: Block, dialect: Dialect, source: Source) -> bytes:
    """Line by line, for stray quotes, spare separators and long comments."""
    separator, width, lines = dialect.separator, len(dialect.names), []
    for number, line in enumerate(block.data.decode().split("\n"), block.line):
        cells = split(line, separator)
        if any(cells[width:]) and line.startswith("#"):
            cells = [line, *[""] * (width - 1)]
        if any(cells[width:]):
            cure = f"put quotes around any cell that holds {separator!r}"
            raise _wrong_width(len(cells), width, cure, source, number)
        if line.count('"') % 2 and line.rpartition('"')[0].rstrip()[-1:] in ("", separator):
            raise source.error("has a quote that is never closed; close or remove it", number)
        escaped = ('"' + cell.replace('"', '""') + '"' if cell else "" for cell in cells[:width])
        lines.append(separator.join(escaped))
    return "\n".join(lines).encode()


def check_short_rows(block: Block, dialect: Dialect, source: Source) -> None:
    """A lost cell shifts the rest under other APs, unless the file just omits trailing blanks."""
    separator, width = dialect.separator, len(dialect.names)
    data = re.sub(rb'"[^"]*"', _stand_in, block.data) if b'"' in block.data else block.data
    lines = pl.read_lines(data).to_series()
    cells = lines.str.count_matches(separator, literal=True) + 1
    last_is_a_remark = names_no_ap(dialect.names[-1]) and not role_of(dialect.names[-1])
    is_short = (cells > 1) & (cells < width - last_is_a_remark)
    if not is_short.any():
        return
    is_row = lines.str.contains(_HAS_A_NUMBER)
    rows, short = lines.filter(is_row), (is_short & is_row).arg_true()
    has_gaps = len(short) > 1 or rows.str.contains(2 * separator, literal=True).any()
    omits_blanks = has_gaps and not rows.str.ends_with(separator).any()
    if len(short) and not omits_blanks:
        line = block.line + short[0]
        raise _wrong_width(cells[short[0]], width, "complete or remove it", source, line)


def _stand_in(cell: re.Match[bytes]) -> bytes:
    return b"0" if len(cell[0]) > 2 else b""


def _wrong_width(cells: int, width: int, cure: str, source: Source, line: int) -> Exception:
    return source.error(f"has {cells} cells where the table has {width} columns; {cure}", line)
