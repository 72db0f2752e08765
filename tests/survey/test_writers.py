import csv

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.io import arff

import fastloc
from fastloc.survey.formulas import guard, unguard
from tests.survey.readers.contents import contents

KINDS = ["jsonl", "csv", "arff", "parquet", "jsonl.gz"]
AWKWARD = [
    "=1+1",
    "+x",
    "-1",
    "@a",
    "'=b",
    "007",
    "NA",
    "#3",
    'a, "b"',
    "it's",
    "50%",
    "{a}",
    "a\nb",
    "c\\d",
    "x;y",
    "Total",
    "?",
    "#N/A",
    "厨房",
]
APS = [
    "aa:bb:cc:00:00:01",
    "AP1",
    "x",
    "time",
    "=cmd",
    "a b",
    "7",
    "ap:z",
    "n_rssi",
    "^a$",
    "*",
    "a,b",
    "a\nb",
    "None",
]


@st.composite
def surveys(draw):
    count = draw(st.integers(1, 6))
    aps = draw(st.lists(st.sampled_from(APS), min_size=2, max_size=5, unique=True))

    def column(values, size=count):
        return draw(st.lists(values, min_size=size, max_size=size))

    rss = np.reshape(
        column(st.floats(-98, -21, width=32) | st.just(np.nan), count * len(aps)), (count, -1)
    )
    return fastloc.Survey(
        rss,
        aps,
        position=np.reshape(column(st.integers(-9999, 9999), 2 * count), (count, 2)) / 8,
        zone=column(st.sampled_from([*AWKWARD, None])),
        floor=column(st.sampled_from([-1, 0, 12, np.nan])),
        time=column(st.sampled_from([0.5, 1711029900.123, np.nan])),
        device=column(st.sampled_from([1, 20, None])),
    )


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=25)
@given(survey=surveys())
def test_a_survey_reads_back_as_it_was_written(tmp_path_factory, kind, survey):
    path = tmp_path_factory.getbasetemp() / f"written.{kind}"
    fastloc.write(survey, path)
    assert contents(fastloc.read(path)) == contents(survey)


@pytest.mark.parametrize("kind", KINDS)
def test_degrees_stay_degrees(tmp_path, kind):
    survey = fastloc.Survey([[-50], [-60]], position=[[10, 60], [10.0001, 60]], degrees=True)
    fastloc.write(survey, tmp_path / f"site.{kind}")
    assert contents(fastloc.read(tmp_path / f"site.{kind}")) == contents(survey)


def test_no_text_in_csv_can_run_as_a_formula(tmp_path):
    survey = fastloc.Survey(np.full((len(AWKWARD), len(APS)), -50), APS, zone=AWKWARD)
    fastloc.write(survey, tmp_path / "site.csv")
    with (tmp_path / "site.csv").open(newline="", encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    assert not [cell for cell in header + [row[0] for row in rows] if cell[0] in "=+-@"]


@given(st.text("'=+-@ \ta"))
def test_the_guard_can_be_undone(text):
    assert unguard(guard(text)) == text
    assert not guard(text).lstrip().startswith(tuple("=+-@"))


def test_another_program_reads_the_arff(tmp_path):
    survey = fastloc.Survey([[-50, np.nan], [-60.5, -70]], zone=["hall", "bath"])
    fastloc.write(survey, tmp_path / "site.arff", unheard=-100)
    rows = arff.loadarff(tmp_path / "site.arff")[0].tolist()
    assert rows == [(-50, -100, b"hall"), (-60.5, -70, b"bath")]
