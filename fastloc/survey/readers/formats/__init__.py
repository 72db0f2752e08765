"""Every format's name, reader and mark. A reader's module loads only when a file needs it."""

import re
from collections.abc import Iterator
from importlib import import_module
from typing import NamedTuple

from fastloc.survey.readers.file import File
from fastloc.survey.readers.folders import comford_tables, row_aligned_files
from fastloc.survey.readers.tables.names import MAC
from fastloc.survey.readers.tables.table import Table


class Format(NamedTuple):
    title: str
    reader: str  # module.function, which takes a File and yields its tables
    mark: str | None = None  # found in the first lines
    magic: tuple[bytes, ...] = ()  # its first bytes


_SKIP = r"\A(?:[ \t]*+(?:(?:#|//|```).*+)?\n)*+[ \t]*+"  # blank lines and comments

# The first whose mark is found wins.
FORMATS = {
    "parquet": Format("Parquet", "frames.read_parquet", magic=(b"PAR1",)),
    "excel": Format("workbook", "workbook.read_workbook", magic=(b"PK\3\4", b"\xd0\xcf\x11\xe0")),
    "sqlite": Format("SQLite database", "sqlite.read_sqlite", magic=(b"SQLite format 3\0",)),
    "matlab": Format("MATLAB file", "matlab.read_matlab", magic=(b"MATLAB ",)),
    "comford": Format("COMFORD tables", "companions.read_comford"),
    "rss-crd": Format("rss and crd files", "companions.read_row_aligned"),
    "whereami": Format(
        "whereami place",
        "json_lines.read_whereami",
        rf'\A(?:\{{\}}\s*)*+\{{"[^"\n]* (?:{MAC})?": \d',
    ),
    "json": Format(
        "JSON scans",
        "json_lines.read_json",
        _SKIP + r"""(?:\{\s*["'}]|\[\s*[\[{\]])|(?m:^[^\n\t"',;|#%{]{0,60}\{ ?["'].*["'] ?:)""",
    ),
    "arff": Format("ARFF", "arff.read_arff", r"(?mi)^[ \t]*@(?:relation|attribute)\s"),
    "mannheim": Format(
        "Mannheim trace", "mannheim.read_trace", r"(?mi)^[ \t]*t ?= ?\d+ ?; ?(?:id|pos) ?="
    ),
    "microsoft": Format(
        "Microsoft competition log", "walks.read_microsoft", r"(?m)^\d+\tTYPE_[A-Z]"
    ),
    "ipin": Format(
        "IPIN log", "walks.read_ipin", r"(?m)^(?:WIFI|POSI|ACCE|GYRO|MAGN|AHRS);\d+\.\d+;"
    ),
    "anyplace": Format(
        "Anyplace log",
        "anyplace.read_anyplace",
        rf"\A\s*# *NaN +-?\d|{_SKIP}\d{{10,}}(?:[ \t]+-?[\d.,E-]+){{3}}[ \t]+{MAC}[ \t]+-?\d",
    ),
    "wigle": Format("WiGLE export", "wigle.read_wigle", r"\AWigleWifi-"),
    "iw": Format("iw listing", "listings.read_iw", r"(?m)^[ \t]*BSS[ \t]+\w\w(?::\w\w){5}"),
    "iwlist": Format("iwlist listing", "listings.read_iwlist", r"(?m)^\s*Cell \d+ - Address:"),
    "wpa_cli": Format("wpa_cli listing", "listings.read_wpa_cli", r"(?m)^bssid / frequency / "),
    "netsh": Format(
        "netsh listing", "listings.read_netsh", r"(?m)^[^\n,;]{0,20}SSID\w* +\d+\s*[:\uff1a]"
    ),
    "nmcli": Format(
        "nmcli listing",
        "listings.read_nmcli",
        rf"(?m)\w\w(?:\\:\w\w){{5}}|^(?:[^\n,;\t]{{0,80}}:)?{MAC}:|"
        r"^(?=[^\n,;\t]*$)(?=.*\bBSSID\b)(?=.*  )(?!.*(?i:rssi|dbm))",
    ),
    "csv": Format("text table", "delimited.read_csv"),
}


def tables_in(file: File) -> Iterator[Table]:
    found = FORMATS[file.options.get("format") or recognise(file)]
    file.notes.say(f"Format: {found.title}.")
    module, function = found.reader.split(".")
    yield from getattr(import_module(f"{__package__}.{module}"), function)(file)


def recognise(file: File) -> str:
    for name, known in FORMATS.items():
        if file.start.startswith(known.magic):
            return name
    if comford_tables(file.path):
        return "comford"
    if row_aligned_files(file.path):
        return "rss-crd"
    if "\0" in file.head:
        raise file.error("holds NUL bytes, so it is binary or damaged; check that it is a survey")
    openings = "\n".join(line[:200] for line in file.head.split("\n", 100)[:100])
    marked = (
        name for name, known in FORMATS.items() if known.mark and re.search(known.mark, openings)
    )
    return next(marked, "csv")
