import csv
import io
import json

import pytest

import fastloc
from fastloc.cli.commands import locate
from fastloc.survey.live import scanners
from tests.cli.running import run


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def fixes_of(out):
    fields = fastloc.Fix().as_dict()
    records = map(json.loads, out.splitlines())
    return [fastloc.Fix(**{name: record[name] for name in fields}) for record in records]


def test_a_file_gives_csv_with_the_fields_that_the_model_has(site):
    rows = list(csv.DictReader(io.StringIO(run("locate", site.model_file, site.test).out)))
    fixes = site.model.locate_many(site.scans)
    assert [(float(row["x"]), row["zone"]) for row in rows] == [(f.x, f.zone) for f in fixes]
    assert "floor" not in rows[0]


@pytest.mark.parametrize("options", [[], ["--json"], ["--heading", 90]])
def test_batches_print_what_single_scans_do(site, tmp_path, monkeypatch, options):
    zones = {"room 1": '=a,"b"', "room 2": "é\x1b[2J", "room 3": None}
    survey = site.survey.replace(zone=[zones[zone] for zone in site.survey.zone], floor=[2] * 216)
    fastloc.train(survey, "compass").save(tmp_path / "m")
    records = [{"rss": site.scans.scan(row), "device": "@me", "time": row} for row in range(30)]
    (tmp_path / "log").write_bytes(lines([*records, {"rss": {"other": -50}}]))

    singly = run("locate", tmp_path / "m", tmp_path / "log", *options).out
    monkeypatch.setattr(locate, "_MIN_BATCH", 1)
    batched = run("locate", tmp_path / "m", tmp_path / "log", *options).out
    if "--json" in options:
        assert [*map(json.loads, batched.splitlines())] == [*map(json.loads, singly.splitlines())]
    else:
        assert batched == singly
        assert {'\'=a,"b"', "'@me"} < set(list(csv.reader(io.StringIO(singly)))[1])
    assert "\x1b" not in batched


def test_every_line_gets_an_answer_and_bad_ones_are_named(site, monkeypatch):
    monkeypatch.setattr(locate, "MAX_LINE_BYTES", 500)
    good = lines([site.scans.scan(0)])
    bad = [b"{oops\n", b"\xff\xfe\xfd\n", b'{"a": 1e99}\n', b"[" * 2000 + b"\n"]
    stdin = b"\xef\xbb\xbf" + good + b"".join(bad) + b"\r\n" + good.rstrip()
    status, out, err = run("locate", site.model_file, "-", "--json", stdin=stdin)
    fix = site.model.locate(site.scans.scan(0))
    assert (status, fixes_of(out)) == (0, [fix, *[fastloc.Fix()] * 4, fix])
    assert [line.split(":")[0] for line in err.splitlines()] == [
        f"standard input, line {number}" for number in (2, 3, 4, 5)
    ]


def test_input_without_one_good_line_is_refused(site):
    assert run("locate", site.model_file, "-", stdin=site.test.read_bytes()).status == 2


def test_a_file_from_another_site_is_refused_but_one_scan_is_only_unknown(site, tmp_path):
    for scans, status in ((1, 0), (2, 2)):
        (tmp_path / "log").write_bytes(lines([{"rss": {"other": -50}}] * scans))
        assert run("locate", site.model_file, tmp_path / "log").status == status


@pytest.mark.parametrize("from_file", [False, True])
@pytest.mark.parametrize("option", ["--window=3", "--track"])
def test_each_device_has_its_own_window_and_tracker(site, tmp_path, option, from_file):
    scans = [site.scans.scan(row) for row in range(20)]
    log = lines({"rss": s, "device": "ab"[at % 2], "time": at} for at, s in enumerate(scans))
    (tmp_path / "log").write_bytes(log)
    source = tmp_path / "log" if from_file else "-"
    fixes = fixes_of(run("locate", site.model_file, source, "--json", option, stdin=log).out)
    if option == "--track":
        tracker = fastloc.Tracker(site.model)
        expected = [tracker.update(scans[at], time=at) for at in range(1, 20, 2)]
    else:
        expected = [site.model.locate(scans[1 : at + 1 : 2][-3:]) for at in range(1, 20, 2)]
    assert fixes[1::2] == expected


def test_live_scans_are_answered_until_an_interrupt(site, monkeypatch):
    def replay(*options):
        yield site.scans.scan(0)
        raise KeyboardInterrupt

    monkeypatch.setattr(scanners, "live_scans", replay)
    status, out, err = run("locate", site.model_file, "--live", "--json")
    assert (status, fixes_of(out)) == (130, [site.model.locate(site.scans.scan(0))])
    assert not err.strip()


def test_indented_json_on_standard_input_is_one_scan_each(site):
    scans = [site.scans.scan(row) for row in range(2)]
    lists = ([{"bssid": ap, "rssi": level} for ap, level in scan.items()] for scan in scans)
    text = "".join(json.dumps(readings, indent=2) + "\n" for readings in lists)
    out = run("locate", site.model_file, "-", "--json", stdin=text.encode()).out
    assert fixes_of(out) == [site.model.locate(scan) for scan in scans]
