"""One survey in many layouts, and long tables whose scans must be found."""

import io
import json
import multiprocessing
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.io import savemat

import fastloc
from tests.survey.readers import samples
from tests.survey.readers.contents import field, scans
from tests.survey.readers.samples import A, B, C

SCANS = [{A: -50, B: -61}, {A: -52, C: -80}, {B: -70, C: -45}, {A: -88, C: -47}]
ZONES = ["hall", "hall", "bath", "bath"]
ROWS = list(zip(ZONES, SCANS, strict=True))


def readings(scan):
    return [{"ssid": "net", "bssid": ap, "rssi": level} for ap, level in scan.items()]


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


LAYOUTS = {
    "flat": lines({"room": zone, **scan} for zone, scan in ROWS),
    "a map": lines({"meta": {"room": zone}, "data": {"wifi": scan}} for zone, scan in ROWS),
    "a map under any name": lines({"room": zone, "seen": scan} for zone, scan in ROWS),
    "a map of records": lines(
        {"room": zone, "aps": {ap: {"rssi": v, "ch": 1} for ap, v in scan.items()}}
        for zone, scan in ROWS
    ),
    "pairs": lines({"room": zone, "found": list(scan.items())} for zone, scan in ROWS),
    "two lists": lines({"room": z, "bssids": [*s], "rssi": [*s.values()]} for z, s in ROWS),
    "a reading a line": lines(
        {"scan": at, "room": zone, **each}
        for at, (zone, scan) in enumerate(ROWS)
        for each in readings(scan)
    ),
    "one list of readings": json.dumps(
        [{"room": zone, **each} for zone, scan in ROWS for each in readings(scan)], indent=1
    ),
    "scans by room": json.dumps({"hall": SCANS[:2], "bath": SCANS[2:]}, indent=1),
    "rooms with scans": json.dumps(
        {
            "version": 2,
            "places": [
                {"room": zone, "scans": list(map(readings, SCANS[at : at + 2]))}
                for at, zone in ((0, "hall"), (2, "bath"))
            ],
        }
    ),
    "printed by Python": "".join(f"{ {'room': z, 'wifi': readings(s)} }\n" for z, s in ROWS),
    "a serial log": "boot ok\n" + "".join(f"> {lines([{'room': z, **s}])}ok\n" for z, s in ROWS),
    "a cell of pairs": "room;scan data\n"
    + "".join(f"{z};{','.join(f'{ap}={v}' for ap, v in s.items())}\n" for z, s in ROWS),
    "a cell of words": "room,seen\n"
    + "".join(f"{z},{' | '.join(f'{ap} ({v} dBm)' for ap, v in s.items())}\n" for z, s in ROWS),
    "a cell of tuples": "room,seen\n" + "".join(f'{z},"{list(s.items())}"\n' for z, s in ROWS),
    "records with other keys": lines(
        {"room": z, "seen": [{"hwAddr": ap, "avgRss": v} for ap, v in s.items()]} for z, s in ROWS
    ),
    "a map of text": lines(
        {"room": zone, "seen": {ap: f"{v} dBm" for ap, v in s.items()}} for zone, s in ROWS
    ),
    "a list for each AP": lines(
        {"room": ZONES[at], "rssi": {ap: [s.get(ap) for s in SCANS[at:][:2]] for ap in (A, B, C)}}
        for at in (0, 2)
    ),
    "frequencies beside levels": lines(
        {"room": zone, "rssi": scan, "freq": dict.fromkeys(scan, 2412)} for zone, scan in ROWS
    ),
    "long, with other names": "sample,room,station,ssid,pwr\n"
    + "".join(
        f"{at},{z},{ap},net{ap[-1]},{v}\n" for at, (z, s) in enumerate(ROWS) for ap, v in s.items()
    ),
    "unnamed pairs of columns": "room,first,a,second,b\n"
    + "".join(f"{z},{','.join(f'{ap},{v}' for ap, v in s.items())}\n" for z, s in ROWS),
    "a cell of JSON": pl.DataFrame(
        {"room": ZONES, "rss": list(map(json.dumps, SCANS))}
    ).write_csv(),
    "pairs of columns": "room,bssid1,rssi1,bssid2,rssi2\n"
    + "".join(f"{z},{','.join(f'{ap},{v}' for ap, v in s.items())}\n" for z, s in ROWS),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout_gives_the_same_scans(read, layout):
    survey = read(LAYOUTS[layout])
    assert (scans(survey), field(survey, "zone")) == (SCANS, ZONES)


@pytest.mark.parametrize("layout", [name for name in LAYOUTS if name != "scans by room"])
def test_options_work_in_any_layout(read, layout):
    survey = read(LAYOUTS[layout], columns={"device": "room", "ignore": C}, unheard=-88)
    assert scans(survey) == [{A: -50, B: -61}, {A: -52}, {B: -70}, {}]
    assert (field(survey, "device"), survey.zone) == (ZONES, None)


def test_frames_with_lists_in_cells():
    columns = {"room": ZONES, "networks": list(map(readings, SCANS))}
    for frame in (pl.DataFrame(columns), pd.DataFrame(columns)):
        assert scans(fastloc.read(frame)) == SCANS


def test_json_labels_are_parsed_as_a_table_s_are(read):
    labels = {"x_cm": 250, "y_cm": 0, "floor": "B1", "heading": "NE", "time": "21 Mar 2024 14:05"}
    survey = read(lines([labels | {"rss": {A: -50}, "mag": {"x": -40, "y": -30}}]))
    assert (survey.position.tolist(), survey.aps) == ([[2.5, 0]], (A,))
    assert (survey.floor[0], survey.heading[0], survey.time[0]) == (-1, 45, 1711029900)


def test_related_tables_of_a_database_are_joined(tmp_path):
    with closing(sqlite3.connect(tmp_path / "site #1.db")) as db, db:
        db.execute("create table rooms (id integer primary key, name text)")
        db.execute("create table scans (id integer primary key, room_id, taken_at)")
        db.execute('create table "a ""b""" (owner references scans, bssid, level)')
        db.execute("insert into rooms values (1, 'hall'), (2, 'bath')")
        for at, scan in enumerate(SCANS):
            db.execute("insert into scans values (?, ?, ?)", (at, 1 + at // 2, 1711029900 + 9 * at))
            db.executemany(f'insert into "a ""b""" values ({at}, ?, ?)', scan.items())
    survey = fastloc.read(tmp_path / "site #1.db")
    assert (scans(survey), field(survey, "zone")) == (SCANS, ZONES)


def test_a_matlab_file_with_names_and_a_column_for_each_scan(read):
    levels = np.array([[scan.get(ap, 100) for scan in SCANS] for ap in (A, B, C)])
    file = io.BytesIO()
    savemat(file, {"db": {"rss": levels, "room": np.array(ZONES, object), "macs": [A, B, C]}})
    survey = read(file.getvalue())
    assert (scans(survey), field(survey, "zone")) == (SCANS, ZONES)


@pytest.mark.parametrize("site", ["dsi1", "lib1", "tut1", "tut3"])
@pytest.mark.parametrize("split", ["train", "test"])
def test_published_matlab_files_match_their_csv(data, site, split):
    original = fastloc.read(data / "originals" / f"{site.upper()}.mat", split=split)
    rewritten = fastloc.read(data / site / f"{split}.csv.gz")
    assert np.array_equal(original.rss, rewritten.rss, equal_nan=True)
    assert np.allclose(original.position, rewritten.position)
    assert field(original, "floor") == field(rewritten, "floor")


def test_labels_from_folders_and_names(tmp_path):
    (tmp_path / "B1").mkdir()
    (tmp_path / "B1" / "scan_1.5_-2_monday (2).json").write_text(lines(SCANS))
    survey = fastloc.read(tmp_path, file_labels="{floor}/scan_{x}_{y}_*")
    assert (field(survey, "position"), field(survey, "floor")) == ([[1.5, -2]] * 4, [-1] * 4)
    with pytest.raises(fastloc.SurveyError, match="does not fit"):
        fastloc.read(tmp_path, file_labels="{x},{y}")


CLOCKS = {
    "each scan": lambda time, at: time,
    "each row": lambda time, at: f"{time + at / 1000:.3f}",
    "a slow sweep": lambda time, at: f"{time + at / 10:.3f}",
    "whole seconds": lambda time, at: int(time + at / 10),
    "minutes": lambda time, at: f"{datetime.fromtimestamp(time, UTC):%Y-%m-%d %H:%M}",
}


@pytest.mark.parametrize("clock", CLOCKS)
def test_scans_are_found_however_their_rows_are_stamped(read, clock):
    rng = np.random.default_rng(0)
    rss = np.where(rng.random((90, 16)) < 0.05, np.nan, rng.integers(-84, -30, (90, 16)))
    rows = (
        f"{CLOCKS[clock](1_700_000_000 + 600 * (scan // 15) + 2 * (scan % 15), at)},"
        f"room {scan // 15},ap{ap:02},{rss[scan, ap]}\n"
        for scan in range(90)
        for at, ap in enumerate(np.flatnonzero(~np.isnan(rss[scan])))
    )
    found = read("time,room,bssid,rssi\n" + "".join(rows)).rss
    assert found.shape == rss.shape
    assert clock == "minutes" or np.array_equal(found, rss, equal_nan=True)


def test_rows_sorted_by_ap_make_whole_scans(read):
    rows = [f"a,ap{ap},{-40 - 10 * ap - at}\n" for ap in range(3) for at in range(4)]
    assert read("room,ap,rssi\n" + "".join(rows)).rss[3].tolist() == [-43, -53, -63]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("zone,ap1,ap2\n" + "a,-50,-50\n" * 9, "every level is -50"),
        ("zone,ap1,ap2\n" + "a,-50,\na,,-60\n" * 9, "only one reading"),
        (f"bssid,first,second\n{A},-50,-51\n{B},-60,-61\n", "transpose"),
    ],
)
def test_a_senseless_survey_is_refused_unless_taken_as_it_is(read, text, message):
    with pytest.raises(fastloc.SurveyError, match=f"{message}.*--as-is"):
        read(text)
    assert len(read(text, as_is=True))


def test_hidden_addresses_are_never_an_ap(read):
    with pytest.raises(fastloc.SurveyError, match="names no AP"):
        read(lines([{"aps": [{"bssid": "02:00:00:00:00:00", "rssi": -50}]}] * 3))
    assert read(lines([{"wifi": {A: -50, "None": -60}}])).aps == (A,)


def test_a_few_bad_times_cost_only_those_times(read):
    survey = read("time,ap1\n" + "2024-03-21 14:05:00,-50\n" * 12 + "0000-00-00,-60\n")
    assert field(survey, "time")[-2:] == [1711029900, None]


def test_a_torn_recording_loses_only_its_last_reading(read):
    header = "scan,time,zone,x,y,z,floor,building,heading,ap,rssi\n"
    assert scans(read(f"{header}s,1,a,,,,,,,{A},-50\ns,1,a,,,,,,,{B},-6")) == [{A: -50}]


def _count_scans(path):
    try:
        return len(fastloc.read(path))
    except fastloc.InputError as error:
        return "spawn" in str(error)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_worker_reads_text_and_refuses_the_rest_at_once(tmp_path):
    (tmp_path / "large.csv").write_text(samples.WIDE + samples.WIDE.partition("\n")[2] * 999)
    (tmp_path / "table.parquet").write_bytes(samples.files()["parquet"])
    paths = sorted(tmp_path.iterdir())
    assert list(map(_count_scans, paths)) == [4000, 4]
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.map_async(_count_scans, paths).get(30) == [4000, True]
