"""What is taken for what in a table, and what is refused."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter

import fastloc
from tests.survey.readers import samples
from tests.survey.readers.contents import contents, field, scans
from tests.survey.readers.samples import LONG, WIDE, A, B


def test_a_wide_table(read):
    survey = read(WIDE)
    assert scans(survey)[0] == {A: -50, B: -61.5}
    assert field(survey, "position")[2] == [1204.25, -3]
    assert (survey.zone[0], survey.floor[2], survey.time[0]) == ("Küche", 1, 1711029900)


def test_the_notes_say_what_was_taken_and_dropped(read):
    notes = " ".join(read("id,room,ap1,ap2\n7,hall,-50,100\n\n8,hall,-51,-60\n").notes)
    for fact in ("'ap1', 'ap2'", "zone from 'room'", "Ignored columns: 'id'", "dBm", "heard: 100"):
        assert fact in notes
    assert "blank rows: 1" in notes


@pytest.mark.parametrize(
    "name",
    [
        "id",
        "UserID",
        "t_offset",
        "magneticZ",
        "mag_x",
        "Bz",
        "gyroY",
        "temp",
        "ap1_snr",
        "mean_rssi",
        f"{A}_noise",
    ],
)
def test_other_quantities_never_become_aps(read, name):
    assert read(f"zone,{name},Home,Next door\na,-40,-50,-60\nb,-41,-51,\n").aps == (
        "Home",
        "Next door",
    )


def test_unknown_columns_are_judged_by_their_values(read):
    survey = read("Raum,n,Feld,Home,ap2\na,1,-40.25,-50,-60\na,2,-41.5,,-61\nb,3,-42.75,-55,-62\n")
    assert (survey.aps, field(survey, "zone")) == (("Home", "ap2"), ["a", "a", "b"])


def test_the_ap_is_taken_out_of_a_longer_name(read):
    survey = read(f"zone,wifi-{A},Home ({B}),lobby_rssi,ap:time\na,-50,-60,-70,-80\n")
    assert survey.aps == (A, B, "lobby", "time")


def test_aps_may_be_named_by_numbers(read):
    assert read("zone,1001,1002\na,-50,-60\n").aps == ("1001", "1002")
    assert len(read("3,4,100,100\n5,6,-50,-60\n")) == len(read("3,4,,\n5,6,-50,-60\n")) == 2


def test_a_quote_inside_a_name_is_just_a_quote(read):
    assert read('zone,ap1\n19" rack,-50\nhall,-60\n').zone.tolist() == ['19" rack', "hall"]


def test_weak_real_levels_stay(read):
    assert scans(read("ap1,ap2\n-100,100\n-104,-100\n")) == [
        {"ap1": -100},
        {"ap1": -104, "ap2": -100},
    ]
    assert scans(read("ap1,ap2\n-100,\n-100,-60\n"))[0] == {"ap1": -100}
    assert scans(read("ap1,ap2\n-100,-60\n", unheard=100)) == [{"ap1": -100, "ap2": -60}]


def test_zones_are_text_and_buildings_are_numbers_where_all_are(read):
    survey = read("zone,building,device,ap1\n007,1,3,-50\n1e3,2,S9,-51\nNA,2,3,-52\n")
    assert field(survey, "zone") == ["007", "1e3", "NA"]
    assert (field(survey, "building"), field(survey, "device")) == ([1, 2, 2], ["3", "S9", "3"])


def test_floors_headings_and_units_as_people_write_them(read):
    survey = read(
        "floor,heading,x_cm,y_cm,ap1\nB2,NE,150,0,-50\nGround,south,0,0,-50\n3rd,10°,0,0,-50\n"
    )
    assert (field(survey, "floor"), field(survey, "heading")) == ([-2, 0, 3], [45, 180, 10])
    assert survey.position[0, 0] == 1.5


@pytest.mark.parametrize(
    "stamp",
    ["1711029900", "1711029900000", "1711029900000000000", "45372.586805556", "3/21/2024 2:05 PM"],
)
def test_times_in_any_unit(read, stamp):
    assert read(f"time,ap1\n{stamp},-50\n").time[0] == pytest.approx(1711029900, abs=1e-3)


def test_degrees_are_measured_in_metres_and_answered_in_degrees(read):
    survey = read("lat,lon,ap1,ap2\n60.0000,10.0000,-40,-80\n60.0001,10.0002,-80,-40\n")
    east, north = np.diff(survey.frame.to_metres(survey.position), axis=0)[0]
    assert (east, north) == pytest.approx((11.16, 11.14), abs=0.01)
    fix = fastloc.train(survey, "knn", k=1).locate({"ap1": -80, "ap2": -40})
    assert (fix.x, fix.y) == pytest.approx((10.0002, 60.0001), abs=1e-7)


def test_projected_longitudes_are_not_degrees(read):
    assert not read("LONGITUDE,LATITUDE,WAP001\n-7541.2,4864920.7,-50\n").degrees


@pytest.mark.parametrize(
    ("text", "zone", "position"),
    [
        ("-50,-60,hall\n-51,,bath\n", ["hall", "bath"], None),
        ("  -50  -60   1\n -51 -61 2\n", ["1", "2"], None),
        ("-45.5;2;-50;-60\n-47.25;4;-51;-61\n", None, [[-45.5, 2], [-47.25, 4]]),
        ("-50,-60\n-51,-61\n", None, None),
        (f"1,hall,{A},-50\n1,hall,{B},-60\n2,bath,{A},-51\n", ["hall", "bath"], None),
    ],
)
def test_without_a_header(read, text, zone, position):
    survey = read(text)
    assert survey.rss[0].tolist() == [-50, -60]
    assert (field(survey, "zone"), field(survey, "position")) == (zone, position)


@pytest.mark.parametrize(
    "text",
    [
        "scan,zone,ap,rssi\n1,a,p,-50\n2,b,p,-70\n1,a,q,-60\n",
        "scan,zone,ap,rssi\n1,a,p,-49\n1,,q,-60\n1,,P,-51\n2,b,p,-70\n2,b,q,100\n",
        "time,zone,ap,rssi\n5,a,p,-50\n6,b,p,-70\n5,a,q,-60\n",
        "id,zone,ap,rssi\n1,a,p,-50\n2,b,p,-70\n1,a,q,-60\n",
        "zone,ssid,mac,level\na,n,p,-50\na,n,q,-60\nb,n,p,-70\n",
        "time,zone,ap,rssi\n5.01,a,p,-50\n5.02,a,q,-60\n6.01,b,p,-70\n",
    ],
    ids=["interleaved", "repeats and gaps", "by time", "by id", "by order", "a time per reading"],
)
def test_readings_are_gathered_into_scans(read, text):
    survey = read(text)
    assert survey.rss[0].tolist() == [-50, -60]
    assert (list(scans(survey)[1].values()), field(survey, "zone")) == ([-70], ["a", "b"])


def test_scan_numbers_may_start_again_at_each_place(read):
    rows = [f"{scan},{zone},{ap},-50\n" for zone in "ab" for scan in (1, 2) for ap in "pqr"]
    assert field(read("scan,zone,ap,rssi\n" + "".join(rows)), "zone") == list("aabb")


def test_a_scan_that_heard_nothing_is_kept(read):
    assert scans(read("zone,ap1,ap2\nhall,-50,-60\nhall,,\n")) == [{"ap1": -50, "ap2": -60}, {}]


@pytest.mark.parametrize(
    ("scale", "level"), [("nmcli", 50), ("netsh", 60), ("iwlist", 40), ("negated", 70)]
)
def test_each_scale_has_its_own_formula(read, scale, level):
    assert scans(read(f"zone,Home,Away\na,{level},0\n", scale=scale)) == [{"Home": -70}]


def test_a_scale_leaves_dbm_alone_and_a_hundred_percent_is_heard(read):
    assert scans(read("ap1,ap2\n-50,100\n", scale="netsh")) == [{"ap1": -50}]
    assert scans(read("ap1,ap2\n60%,100%\n", scale="netsh")) == [{"ap1": -70, "ap2": -50}]


@pytest.mark.parametrize(
    ("text", "message", "cure"),
    [
        ("zone,ap1,ap2\na,70,40\n", "not dBm.*--scale", {"scale": "nmcli"}),
        ("zone,Home,Away\na,70,40\n", "not dBm.*--scale", {"scale": "nmcli"}),
        ("zone,ap1\na,-50\nb,70\n", "line 3: 70 in column 'ap1'.*--unheard", {"unheard": 70}),
        ("zone,ap1\na,-50\nb,x\n", "line 3: 'x' in column 'ap1'.*--unheard", {"unheard": "x"}),
        ("time,ap1\n01/02/2024,-50\n", "line 2: '01/02/2024'.*--date-order", {"date_order": "dmy"}),
        ("time,ap1\nlunch,-50\n", "line 2: 'lunch'.*--column time=", {"columns": {"time": None}}),
        ('x,y,ap1\n"1,234",2,-50\n', "line 2: the comma of '1,234'.*--decimal", {"decimal": "."}),
        ("x,ap1\n1,-50\n", "needs x and y", {"columns": {"ignore": "x"}}),
        (
            "x,y,ap1\n10.0001,60,-50\n10,60,-50\n",
            "look like degrees",
            {"columns": {"longitude": "x", "latitude": "y"}},
        ),
        ("1,2,3,-50\n4,5,6,-51\n", "no header.*--column", {"columns": {"x": 1, "y": 2}}),
        ("zone,Zone,ap1\na,b,-50\n", "both give the zone", {"columns": {"zone": 2}}),
        ("floor,ap1\nattic,-50\n", "line 2: 'attic'.*not a floor", {"columns": {"floor": None}}),
    ],
)
def test_an_ambiguity_names_the_option_that_settles_it(read, text, message, cure):
    with pytest.raises(fastloc.SurveyError, match=message):
        read(text)
    assert len(read(text, **cure).readings.values)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no scans"),
        ("zone,ap1\n", "holds no scans"),
        ("ap1,ap2\n-0.5,1.2\n-1.4,0.9\n", "not dBm"),
        ("name,age\nAnn,30\n", "none of the columns"),
        ("zone,ap1,ap2\na,-50,-60\nb,-5", "line 3: has 2 cells"),
        ("zone,ap1,ap2\na,-50,-60\nb,c,-50,-60\n", "line 3: has 4 cells"),
        ('zone,ap1,ap2\na,-50,-60\n"b,-50,-60\nc,-50,-60\n', "line 3: has a quote"),
        ('ap1,ap2\n-50,-60\n-50,"', "line 3: has a quote"),
        ("x,y,ap1\n1,2,-50\n1,,-50\n", "line 3: a coordinate is missing"),
        ("ap1,ap2\n-50,-60\n-500,-61\n", "line 3: -500"),
        (f"{A},{A.upper()}\n-50,-60\n", "the same AP"),
        (LONG.replace("0,Küche", "0,Bad", 1), "line 3: scan '1' has both 'Bad' and 'Küche'"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\x81\x98", "survey: "),
        (samples.files()["packed"][:-20], "damaged"),
        (samples.files()["parquet"][:-20], "cannot be read as a table"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_bad_input_is_refused_with_its_line(read, text, message):
    with pytest.raises(fastloc.SurveyError, match=message):
        read(text)


@pytest.mark.parametrize(
    "options",
    [
        {"format": "xml"},
        {"scale": "bars"},
        {"colums": {}},
        {"columns": {"room": 1}},
        {"columns": {"zone": "Raum"}},
        {"encoding": "hex"},
    ],
)
def test_a_wrong_option_is_refused(read, options):
    with pytest.raises(fastloc.InputError, match=r"choose from|no text encoding"):
        read(WIDE, **options)


def test_columns_can_be_chosen_by_pattern(read):
    survey = read("wo,s1,s2,t1\n4,-50,-60,-70\n", columns={"zone": "WO", "aps": "s*"})
    assert (scans(survey), survey.zone[0]) == ([{"s1": -50, "s2": -60}], "4")


def test_frames_parquet_and_workbooks_match_csv(read):
    table, files = samples.table(), samples.files()
    in_pandas = pd.DataFrame(table.to_dict(as_series=False))
    for survey in (
        *map(fastloc.read, (table, table.lazy(), in_pandas, in_pandas.set_index("zone"))),
        fastloc.read(pl.read_csv(LONG.encode())),
        read(files["parquet"]),
        read(files["workbook"]),
    ):
        assert contents(survey) == contents(read(WIDE))


def test_a_workbook_with_a_cover_sheet_and_two_surveys(tmp_path):
    path = tmp_path / "book.xlsx"

    def save(**sheets):
        with xlsxwriter.Workbook(path) as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for at, row in enumerate(rows):
                    sheet.write_row(at + 2, 1, row)

    survey = [["Survey"], [], ["room", "ap1", "ap2"], [101, -50, "NA"], [102, -51.5, -60]]
    save(cover=[["About"]], monday=survey)
    assert field(fastloc.read(path), "zone") == ["101", "102"]
    save(monday=survey, tuesday=[*survey[:-1], [103, -51, -52]])
    with pytest.raises(fastloc.SurveyError, match="--sheet"):
        fastloc.read(path)
    assert fastloc.read(path, sheet="tuesday").zone[1] == "103"
