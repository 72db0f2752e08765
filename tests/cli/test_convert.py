import pytest

import fastloc
from tests.cli.running import run
from tests.survey.readers.contents import field, scans

TABLE = """\
Raum,x,y,aa:00:00:00:00:01,02:00:00:00:00:02,ap3
hall,0,0,-50,-60,-70
porch,1,0,-51,,
bath,2,0,,,-72
attic,3,0,-53,,
"""


@pytest.fixture
def convert(tmp_path):
    (tmp_path / "in.csv").write_text(TABLE)
    return lambda *options: run(
        "convert", tmp_path / "in.csv", tmp_path / "out.jsonl", "--column", "zone=Raum", *options
    )


def test_drops_renames_merges_and_excludes(convert, tmp_path):
    edits = ["--drop", "Attic", "--rename", "porch=hall", "--rename", "2,0=wc"]
    result = convert(*edits, "--exclude-ap", "02:*", "--exclude-ap", "AA-00-00-00-00-01")
    assert result.status == 0
    assert "zone from 'Raum'" in result.err
    survey = fastloc.read(tmp_path / "out.jsonl")
    assert field(survey, "zone") == ["hall", "hall", "wc"]
    assert scans(survey) == [{"ap3": -70}, {}, {"ap3": -72}]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--drop", "cellar"], "no place 'cellar'"),
        (["--rename", "hall"], "OLD=NEW"),
        (["--exclude-ap", "ap9"], "no AP matches"),
        (["--exclude-ap", "*"], "every AP"),
        (["--column", "x"], "ROLE=COLUMN"),
    ],
)
def test_a_mistake_writes_nothing(convert, tmp_path, options, message):
    result = convert(*options)
    assert (result.status, message in result.err) == (2, True)
    assert not (tmp_path / "out.jsonl").exists()


def test_a_file_is_replaced_only_on_request(convert, tmp_path):
    (tmp_path / "out.jsonl").write_text("a day's recording")
    assert convert().status == 2
    assert (tmp_path / "out.jsonl").read_text() == "a day's recording"
    assert convert("--force").status == 0
    assert len(fastloc.read(tmp_path / "out.jsonl")) == 4
