"""One survey, saved in many ways, reads as the clean file does."""

import bz2
import gzip
import io
import lzma
import re
import unicodedata
import zipfile

import pytest

import fastloc
from tests.survey.readers.contents import contents
from tests.survey.readers.samples import LONG, WIDE, A, B, C


def cells(change):
    return lambda text: "".join(
        ",".join(map(change, line.split(","))) + "\n" for line in text.splitlines()
    )


def header(change):
    return lambda text: change(text[: text.index("\n")]) + text[text.index("\n") :]


def dates(spelling):
    return lambda text: re.sub(r"(\d{4})-(\d\d)-(\d\d) (\S{8})", spelling, text)


def zipped(text):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as writer:
        writer.writestr("survey.csv", text)
    return archive.getvalue()


WAYS = {
    "semicolons and decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "quoted decimal commas": cells(lambda cell: f'"{cell.replace(".", ",")}"'),
    "thousands": lambda text: text.replace("1204.25", '"1,204.25"'),
    "tabs": lambda text: text.replace(",", "\t"),
    "bars": lambda text: text.replace(",", "|"),
    "a separator hint": lambda text: "sep=;\n" + text.replace(",", ";"),
    "spaces around cells": cells(lambda cell: f"  {cell} "),
    "spaces around quotes": cells(lambda cell: f' "{cell}" '),
    "a byte-order mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 without a mark": lambda text: text.encode("utf-16-be"),
    "a Windows code page": lambda text: text.encode("cp1252"),
    "split accents": lambda text: unicodedata.normalize("NFD", text),
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "no last line feed": str.rstrip,
    "a title": lambda text: 'Our flat, 2024\nFloor,-1\nBy "Ann\n\n' + text,
    "a padded title": lambda text: "Our flat,,,,,,,\n,,,,,,,\n" + text,
    "a commented header": lambda text: "# " + text,
    "units below the header": header(lambda line: line + "\n,m,m,,,dBm,dBm,dBm"),
    "units in the header": header(lambda line: line.replace(",x,y,", ",x (m),y [m],")),
    "blank rows": lambda text: "\n\n" + text.replace("\n", "\n\n,,,,,,,\n"),
    "comments": lambda text: text.replace("\n", "\n# so, a, b, c, d, e, f, g, h\n", 2),
    "a footer": lambda text: text + "\nEnd of report\n",
    "a total": lambda text: text + "Total,,,,,,,-999\n",
    "a repeated header": lambda text: text + text[: text.index("\n") + 1],
    "trailing separators": lambda text: text.replace("\n", ",\n"),
    "trailing separators in rows only": lambda text: re.sub(r"(?<=\n)(.+)", r"\1,", text),
    "row numbers": lambda text: "".join(
        f"{at or ''},{line}" for at, line in enumerate(text.splitlines(True))
    ),
    "an upper-case header": header(str.upper),
    "one zone in capitals": lambda text: "LIVING  ROOM".join(text.rsplit("Living room", 1)),
    "BSSIDs with hyphens": lambda text: text.replace(A, A.replace(":", "-").upper()),
    "bare and dotted BSSIDs": lambda text: text.replace(B, "AABBCC000002").replace(
        C, "aabb.cc00.0003"
    ),
    "typographic minus signs": lambda text: text.replace(",-", ",−"),
    "levels with units": lambda text: re.sub(r",(-\d\d[.\d]*)", r",\1 dBm", text),
    "day first": dates(r"\3/\2/\1 \4"),
    "month first": dates(r"\2/\3/\1 \4"),
    "dotted dates": dates(r"\3.\2.\1 \4"),
    "month names": dates(r"\3 Mar \1 \4"),
    "ISO with an offset": dates(r"\1-\2-\3T\4+00:00"),
    "compact dates": dates(lambda date: re.sub(r"\D", "", date[0]) + "000"),
    "dates apart from times": lambda text: dates(r"\1-\2-\3,\4")(text).replace("time", "date,time"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "bzip2": lambda text: bz2.compress(text.encode()),
    "xz": lambda text: lzma.compress(text.encode()),
    "zip": zipped,
}


@pytest.mark.parametrize("table", [WIDE, LONG], ids=["wide", "long"])
@pytest.mark.parametrize("way", WAYS)
def test_reads_as_the_clean_file(read, table, way):
    assert contents(read(WAYS[way](table))) == contents(read(WIDE))


@pytest.mark.parametrize(
    "marker", ["NA", "n/a", "NaN", "null", "-", "100", "0", "-100", "-110", "-200"]
)
def test_any_usual_marker_means_not_heard(read, marker):
    marked = cells(lambda cell: cell or marker)(WIDE)
    assert contents(read(marked)) == contents(read(WIDE))


def test_markers_can_be_mixed(read):
    markers = iter(["NA", "100", "-110"])
    assert contents(read(cells(lambda cell: cell or next(markers))(WIDE))) == contents(read(WIDE))


def test_trailing_blanks_can_be_left_out(read):
    assert contents(read(WIDE.replace(",\n", "\n"))) == contents(read(WIDE))


def test_the_model_is_the_same(read):
    messy = "Flat\n\n" + cells(lambda cell: cell or "NA")(WIDE).replace(",", "; ").replace(".", ",")
    first, second = (fastloc.train(read(file), "knn") for file in (WIDE, messy.encode("utf-16")))
    scans = read(WIDE)
    assert first.aps == second.aps
    assert first.locate_many(scans).x.tolist() == second.locate_many(scans).x.tolist()


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("Roë Tîlä", "utf-8"), ("👩‍🔬 lab", "utf-8"), ("Salão", "cp1252"), ("Кухня", "cp1251")],
)
def test_names_survive_their_encoding(read, name, encoding):
    assert read(WIDE.replace("Küche", name).encode(encoding)).zone[0] == name


def test_a_named_encoding_wins(read):
    content = WIDE.replace("Küche", "Łazienka").encode("cp1250")
    assert read(content, encoding="cp1250").zone[0] == "Łazienka"
