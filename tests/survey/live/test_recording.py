"""A recording stays readable, and keeps its whole scans, whatever happens to a recorder."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import fastloc
from fastloc.base.errors import InputError
from fastloc.survey.live.recording import Recording
from tests.survey.live.programs import A, B, C

SCANS = [{A: -67.0, B: -100.0, C: -45.5}, {A: -100.0, B: -58.5, C: -71.0}]
NEW = {A: -81.0, B: -42.0, C: -63.0}


@pytest.fixture(params=["home.jsonl", "home.csv"])
def path(request, tmp_path):
    return tmp_path / request.param


def record(path, *scans, **labels):
    recording = Recording(path, labels or {"zone": "hall"})
    for number, scan in enumerate(scans):
        recording.append(scan, 1.7e9 + number)


def stored(path):
    survey = fastloc.read(path)
    return [survey.scan(index) for index in range(len(survey))]


def test_a_cut_at_any_byte_loses_no_whole_scan_and_changes_no_level(path):
    ends = []
    for scan in SCANS:
        record(path, scan, zone='Küche, "a"')
        ends.append(path.stat().st_size - 1)
    content = path.read_bytes()
    for size in [*range(0, len(content) - 90, 7), *range(len(content) - 90, len(content))]:
        path.write_bytes(content[:size])
        record(path, NEW)
        *earlier, last = stored(path)
        whole = sum(end <= size for end in ends)
        assert (earlier[:whole], last) == (SCANS[:whole], NEW)
        for scan, original in zip(earlier, SCANS, strict=False):
            assert scan == pytest.approx({ap: original[ap] for ap in scan}, abs=0.5)


@pytest.mark.parametrize(
    "change",
    [
        lambda content: content + bytes(300),
        lambda content: content.rstrip(),
        lambda content: b"\xef\xbb\xbf" + content.replace(b"\n", b"\r\n"),
    ],
    ids=["zeros after a crash", "no last line break", "saved on Windows"],
)
def test_a_file_as_crashes_and_editors_leave_it_is_continued(path, change):
    record(path, *SCANS)
    path.write_bytes(change(path.read_bytes()))
    record(path, NEW)
    assert stored(path) == [*SCANS, NEW]


@pytest.mark.parametrize(
    "change",
    [
        lambda content: content.decode().encode("cp1252"),
        lambda content: content.replace(b"\n", b"\r"),
        lambda content: content.replace(b"\n", b",note\n"),
        lambda content: b"zone,ap1\nhall,-5",
    ],
    ids=["not UTF-8", "CR line breaks", "an added column", "another table"],
)
def test_a_file_that_new_lines_would_spoil_is_left_alone(path, change):
    record(path, *SCANS, zone="Küche")
    path.write_bytes(content := change(path.read_bytes()))
    with pytest.raises(InputError, match="not a recording"):
        record(path, NEW)
    assert path.read_bytes() == content


def test_metres_are_not_added_to_degrees(tmp_path):
    path = tmp_path / "town.jsonl"
    fastloc.write(fastloc.Survey([[-50, -60]], [A, B], position=[[8.4, 49.5]], degrees=True), path)
    with pytest.raises(InputError, match="in degrees"):
        Recording(path, {"x": 1.0, "y": 2.0})
    record(path, NEW)
    assert stored(path) == [{A: -50, B: -60}, NEW]


def test_a_z_from_another_recorder_is_noticed(path):
    flat = Recording(path, {"x": 1.0, "y": 2.0})
    record(path, *SCANS, x=1.0, y=2.0, z=3.0)
    with pytest.raises(InputError, match="have a z"):
        flat.append(NEW, 1.7e9)
    assert stored(path) == SCANS


def test_recorders_at_once_lose_nothing(path):
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda zone: record(path, *SCANS * 5, zone=zone), ["a", "b", "c", "d"]))
    assert sorted(fastloc.read(path).zone) == sorted("abcd" * 10)
    assert all(scan in SCANS for scan in stored(path))
    assert path.read_text().count("rssi" if path.suffix == ".csv" else "fastloc_survey") == 1


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
def test_a_disk_that_fills_during_a_scan_keeps_the_earlier_ones(path):
    record(path, *SCANS)
    content = path.read_bytes()
    program = f"""
import pathlib, resource
from fastloc.survey.live.recording import Recording
recording = Recording(pathlib.Path({str(path)!r}), dict(zone="bath"))
resource.setrlimit(resource.RLIMIT_FSIZE, ({len(content) + 70},) * 2)
recording.append({NEW}, 1.7e9)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "earlier scans are safe" in done.stderr
    assert path.read_bytes() == content
