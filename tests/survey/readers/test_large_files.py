"""Files of many blocks, and files past the limits."""

import gzip

import pytest

import fastloc
from fastloc.base import limits
from fastloc.survey.readers import read_chunks
from tests.survey.readers import samples
from tests.survey.readers.contents import contents, scans


def repeated(name, heading_lines):
    lines = getattr(samples, name).splitlines(True)
    return "".join(lines[:heading_lines] + lines[heading_lines:] * 25)


@pytest.mark.parametrize(
    "encode",
    [str.encode, lambda text: gzip.compress(text.replace("\n", "\r\n").encode("utf-16"))],
    ids=["plain", "packed"],
)
@pytest.mark.parametrize(
    ("name", "heading"), [("WIDE", 1), ("LONG", 1), ("ARFF", 7), ("TRACE", 1), ("NATIVE", 1)]
)
def test_where_blocks_end_changes_nothing(read, request, tmp_path, name, heading, encode):
    whole = read(encode(repeated(name, heading)))
    request.getfixturevalue("small_blocks")
    assert contents(fastloc.read(tmp_path / "survey")) == contents(whole)
    assert [scan for part in read_chunks(tmp_path / "survey") for scan in scans(part)] == scans(
        whole
    )


def test_what_first_appears_in_a_later_block(read, small_blocks):
    survey = read(
        ("zone,ap1,ap2\n" + "1,-50,-60\n" * 300 + "Küche,-50.5,100\nb,NA,-60\n").encode("cp1252")
    )
    assert scans(survey)[-2:] == [{"ap1": -50.5}, {"ap2": -60}]
    assert (survey.zone[0], survey.zone[-2]) == ("1", "Küche")


def test_lines_are_counted_across_blocks(read, small_blocks):
    with pytest.raises(fastloc.SurveyError, match="line 303: 'loud'"):
        read("Title\r\nzone,ap1\r\n" + "a,-50\r\n" * 300 + "b,loud\r\n")


def test_chunks_come_before_the_rest_is_read(tmp_path, small_blocks):
    (tmp_path / "log").write_text("ap1,ap2\n" + "-50,-60\n" * 999 + "-50,loud\n")
    chunks = read_chunks(tmp_path / "log")
    assert 0 < len(next(chunks)) < 200
    with pytest.raises(fastloc.SurveyError, match="line 1001"):
        list(chunks)


@pytest.mark.parametrize(
    ("limit", "text", "message"),
    [
        ("MAX_SCANS", "ap1\n" + "-50\n" * 5000, "2,000 (lines|scans)"),
        ("MAX_FILE_BYTES", "ap1\n" + "-50\n" * 5000, "2,000 bytes"),
        ("MAX_LINE_BYTES", "ap1\n" + " " * 90_000 + "\n", "line 2: is longer than 2,000"),
        ("MAX_APS", "scan,ap,rssi\n" + "".join(f"1,n{n},-50\n" for n in range(2001)), "2,000 APs"),
    ],
    ids=["scans", "bytes", "line", "APs"],
)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_limits(read, small_blocks, monkeypatch, limit, text, message, pack):
    monkeypatch.setattr(limits, limit, 2000)
    with pytest.raises(fastloc.SurveyError, match=message):
        read(pack(text.encode()))


def test_too_many_columns(read):
    with pytest.raises(fastloc.SurveyError, match="over 1,000,000 columns"):
        read("a," * 1_100_000 + "a\n")


def test_a_bomb_is_refused_before_any_of_it_is_parsed(read, monkeypatch):
    monkeypatch.setattr("polars.read_csv", lambda *_, **__: pytest.fail("parsed"))
    with pytest.raises(fastloc.SurveyError, match="past the limit"):
        read(gzip.compress(b"-5\n" * 3_000_000) * 1000)


def test_short_lines_cannot_blow_up_a_wide_table(read):
    header = ",".join(f"ap{number}" for number in range(5000))
    with pytest.raises(fastloc.SurveyError, match="far shorter"):
        read(header + "\n" * 1_000_000)
