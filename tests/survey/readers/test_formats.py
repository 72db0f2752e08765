"""Each producer's format, against values worked out by hand."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import fastloc
from fastloc.survey.readers.scan_lines import ScanParser
from tests.survey.readers import samples
from tests.survey.readers.contents import contents, field, scans
from tests.survey.readers.samples import A, B, C

GOLDEN = Path(__file__).parents[2] / "golden" / "survey-1.jsonl"
parse_scan = ScanParser({}).parse
LISTED = [{A: -52, B: -70}]
EXPECTED = {
    "ARFF": {
        "scans": [{"ap1": -50}, {"ap1": -60, "ap2": -70}, {"ap2": -72}],
        "zone": ["hall", "Ann's, upstairs", "hall"],
    },
    "TRACE": {
        "scans": [{A: -41.5}, {B: -60}, {}],
        "position": [[1, 2, 0], [1, 2, 0], [3, 2, 0]],
        "heading": [90.5, 90.5, 180],
        "time": [1, 1.25, 1.5],
    },
    "FIND3": {
        "scans": [{A: -50, C: -9}, {B: -60}],
        "zone": ["hall", None],
        "time": [1700000000.5, None],
    },
    "NATIVE": {"aps": (B, A), "scans": [{A: -50}, {B: -60}], "time": [1711029900, None]},
    "ANYPLACE": {
        "scans": [{A: -50, B: -60}, {A: -55, C: -65}],
        "position": [[33.4113, 35.1441], [33.4114, 35.1442]],
        "degrees": True,
        "floor": [-1, -1],
        "building": ["b1", "b1"],
    },
    "RADIO_MAP": {
        "scans": [{A: -50.5}, {A: -55, B: -65}],
        "position": [[33.4113, 35.1441], [33.4114, 35.1442]],
        "heading": [90, 180],
    },
    "MICROSOFT": {
        "scans": [{A: -50}, {B: -62}],
        "position": [[2, 10], [None, None]],
        "floor": [-1, -1],
        "device": ["One", "One"],
    },
    "IPIN": {
        "scans": [{A: -45}, {A: -60}, {B: -75}],
        "position": [[None, None], pytest.approx([-3.0002, 40.0001]), [None, None]],
        "floor": [None, -1, None],
        "degrees": True,
    },
    "WIGLE": {"scans": [{A: -50, B: -60}], "degrees": True},
    "IW": {"scans": LISTED, "zone": None},
    "NMCLI": {"scans": LISTED},
    "NETSH": {"scans": LISTED},
}


@pytest.mark.parametrize("name", EXPECTED)
def test_is_recognised_and_read(read, name):
    text = getattr(samples, name)
    for content in (text, text.replace("\n", "\r\n").encode("utf-16")):
        found = contents(read(content))
        assert {key: found[key] for key in EXPECTED[name]} == EXPECTED[name]


@pytest.mark.parametrize(
    "text",
    [
        "42:AA\\:BB\\:CC\\:00\\:00\\:01:80:WPA2\nx:AA\\:BB\\:CC\\:00\\:00\\:02:50:\n",
        f"{A.upper()}:11:80\n{B.upper()}:36:50\n",
        "BENUTZT  BSSID              SSID   MODUS  KANAL  RATE       SIGNAL  BALKEN  SICHERHEIT\n"
        f"*        {A.upper()}  a  12  Infra  6      54 Mbit/s  80      ▂▄▆_    WPA2\n"
        f"         {B.upper()}  --     Infra  36     54 Mbit/s  50      ▂▄__    --\n",
        f"BSSID              SIGNAL\n{A.upper()}  80\n{B.upper()}  50\n",
        f"SSID 1\xa0: x\n BSSID 1\xa0: {A}\n  Signal\xa0: 96\xa0%\n BSSID 2 : {B}\n Sinyal: %60\n",
        f"SSID 1 : Дом\n  BSSID 1 : {A}\n  Сигнал : 96%\n  BSSID 2 : {B}\n  Сигнал : 60%\n".encode(
            "cp866"
        ),
        samples.NETSH.encode("cp850"),
        samples.IW.replace("\t", "    "),
    ],
    ids=[
        "numeric SSID",
        "unescaped",
        "tabular",
        "two fields",
        "French",
        "Russian",
        "console",
        "pasted",
    ],
)
def test_listings_with_any_fields_in_any_language(read, text):
    assert scans(read(text)) == LISTED


def test_an_iw_signal_without_a_unit_needs_a_scale(read):
    text = f"BSS {A}(on wlan0)\n\tsignal: 60/100\n"
    with pytest.raises(fastloc.SurveyError, match="--scale"):
        read(text)
    assert scans(read(text, scale="netsh")) == [{A: -70}]


def test_stale_readings_are_counted_and_can_be_kept(read):
    assert "Dropped readings over 5 s old: 1." in read(samples.MICROSOFT).notes
    assert scans(read(samples.MICROSOFT, max_age=60))[0] == {A: -50, B: -60}


@pytest.mark.parametrize(
    ("name", "old", "new", "line"),
    [
        ("TRACE", "-60,2412000000,3", "-60,24", 3),
        ("TRACE", "pos=3.0,2.0", "pos=3.0,two", 4),
        ("TRACE", "t=1250;", "", 3),
        ("FIND3", '"t":0,', '"t":0', 2),
        ("NATIVE", '"fastloc_survey":1', '"fastloc_survey":2', 1),
        ("ARFF", "{1 -39", "{9 -39", 10),
        ("MICROSOFT", "-50", "loud", 3),
        ("ANYPLACE", " -60 -1 b1", "", 4),
    ],
)
def test_a_damaged_line_is_named(read, name, old, new, line):
    with pytest.raises(fastloc.SurveyError, match=f"line {line}: "):
        read(getattr(samples, name).replace(old, new))


@pytest.mark.parametrize(
    "record",
    [
        {A: -50},
        {A: "-50", B: None, "ap3": 100, "seq": 7, "note": "hello"},
        {"rss": {A: -50}, "id": 3},
        {"wifi-fingerprint": [{"mac": A, "rssi": -49}, {"mac": A.upper(), "rssi": -51}]},
        {"sensor_data": {"s": {"wifi": {A: -50}}}},
        [{"BSSID": A, "level": -50, "frequency": 2412}],
    ],
)
def test_one_scan_in_json(read, record):
    assert parse_scan(json.dumps(record)).rss == {A: -50}
    assert scans(read(json.dumps(record, indent=2))) == [{A: -50}]


@pytest.mark.parametrize(
    "line",
    [
        "hello",
        "3",
        '{"ap1": true}',
        '{"ap1": 70}',
        '{"ap1": -50, "heading": "up"}',
        '{"x": 1, "rss": {}}',
        "[" * 9999,
    ],
    ids=lambda line: line[:30],
)
def test_a_bad_json_scan_is_refused(line):
    with pytest.raises(fastloc.SurveyError):
        parse_scan(line)


def test_a_json_document_of_scans(read):
    records = [json.loads(line) for line in samples.FIND3.splitlines()]
    for document in (records, {"success": True, "message": "", "data": records}):
        assert contents(read(json.dumps(document))) == contents(read(samples.FIND3))


def test_the_golden_survey_file():
    assert contents(fastloc.read(GOLDEN)) == {
        "aps": (B, A, "lobby", "never heard"),
        "scans": [{B: -61.5, A: -50}, {"lobby": -110}, {}],
        "degrees": False,
        "position": [[1.5, -2, 0.9], [4864745.25, 0, 3], [None, None, None]],
        "heading": [90, None, None],
        "zone": ["Küche", "007", None],
        "floor": [0, -1, None],
        "building": [2, 2, None],
        "time": [1711029900.25, None, None],
        "device": ["phone", None, None],
    }


def test_writing_gives_the_golden_file_again(tmp_path):
    fastloc.write(fastloc.read(GOLDEN), tmp_path / "again.jsonl")
    assert (tmp_path / "again.jsonl").read_bytes() == GOLDEN.read_bytes()


def test_a_survey_with_thousands_of_aps_is_still_read_by_line(tmp_path):
    aps, file = [f"a rather long name {at}" for at in range(4000)], tmp_path / "campus.jsonl"
    fastloc.write(fastloc.Survey([[-50] * 4000, [-60] * 4000], aps, zone=["a", "b"]), file)
    file.write_bytes(file.read_bytes() + b'{"zone":"cut sh')  # only a line may be unfinished
    survey = fastloc.read(file)
    assert (list(survey.aps), survey.zone.tolist()) == (aps, ["a", "b"])


def test_scans_are_read_without_the_table_library(tmp_path):
    for name in ("FIND3", "IW", "NMCLI", "NETSH"):
        (tmp_path / f"{name}.txt").write_text(getattr(samples, name), "utf-8")
    script = "import sys, fastloc; fastloc.read(sys.argv[1]);"
    script += "print({'polars', 'numba'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path]).strip() == b"set()"


def save(folder, files):
    for name, text in files.items():
        (folder / name).write_text(text, "utf-8")


def test_a_whereami_folder(tmp_path):
    save(tmp_path, dict.fromkeys(["bath.txt", "test lab.txt", "current.loc.txt"], samples.WHEREAMI))
    save(tmp_path, {"model.pkl": "never opened"})
    with pytest.raises(fastloc.SurveyError, match="--scale"):
        fastloc.read(tmp_path)
    survey = fastloc.read(tmp_path, scale="nmcli")
    assert field(survey, "zone") == ["bath", "bath", "test lab", "test lab"]
    assert scans(survey)[:2] == [{A: -70, B: -52}, {A: -67}]


@pytest.mark.parametrize(
    ("name", "split"), [("Samples.csv", "set"), ("Sample.csv", "test/train/val")]
)
def test_comford(tmp_path, name, split):
    rows = (
        "1,0.5,2,0,1700000000,train,1,3\n2,4,2,0,1700000009,test,1,3\n3,4,4,0,1700000019,test,1,3\n"
    )
    save(tmp_path, {name: f"sample_id,x,y,z,timestamp,{split},floor,building\n{rows}"})
    save(tmp_path, {"RSSI.csv": "sample_id,rssi,ap_id,channel\n2,-70,7,1\n1,-50,7,1\n1,-60,8,6\n"})
    save(tmp_path, {"APs.csv": "ap_id,technology,x,y,z\n7,wifi,9,9,9\n8,wifi,8,8,8\n"})
    for source in (tmp_path, tmp_path / name, list(tmp_path.iterdir())):
        survey = fastloc.read(source)
        assert scans(survey) == [{"7": -50, "8": -60}, {"7": -70}, {}]
        assert field(survey, "position")[0] == [0.5, 2, 0]
    assert len(fastloc.read(tmp_path, split="test")) == 2


def test_rss_and_crd_files(tmp_path):
    for split in ("trn", "tst"):
        save(
            tmp_path,
            {
                f"A_{split}rss.csv": "100,100\n-50,100\n",
                f"A_{split}crd.csv": "1,2,3.7,1,0\n-45,-60,0,0,0\n",
            },
        )
    survey = fastloc.read(tmp_path / "A_trncrd.csv")
    assert (scans(survey), field(survey, "floor")) == ([{}, {"AP001": -50}], [1, 0])
    assert field(survey, "position") == [[1, 2, 3.7], [-45, -60, 0]]
    with pytest.raises(fastloc.SurveyError, match="both training and test"):
        fastloc.read(tmp_path)
    assert contents(fastloc.read(tmp_path, split="train")) == contents(survey)
    save(tmp_path, {"A_trncrd.csv": "1,2,3.7,1,0\n"})
    with pytest.raises(fastloc.SurveyError, match="has 1 rows and"):
        fastloc.read(tmp_path / "A_trnrss.csv")


def test_several_files_make_one_survey(tmp_path):
    save(
        tmp_path,
        {
            "a.csv": f"zone,building,{A.upper()}\nHall,1,-40\n",
            "b.jsonl": f'{{"zone":"hall","building":"east","rss":{{"{B}":-60,"{A}":-50}}}}',
        },
    )
    survey = fastloc.read([tmp_path / "a.csv", str(tmp_path / "b.jsonl")])
    assert scans(survey) == [{A: -40}, {A: -50, B: -60}]
    assert (field(survey, "zone"), field(survey, "building")) == (["Hall"] * 2, ["1", "east"])


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(fastloc.SurveyError, match=r"nowhere\.csv: cannot be read"):
        fastloc.read(tmp_path / "nowhere.csv")
