"""nmcli, iw, netsh and Termux: only new scans come through."""

import shutil
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import pytest

from fastloc.base.errors import InputError
from tests.survey.live.programs import (
    A,
    B,
    C,
    Failure,
    install,
    iw,
    needs_shell,
    netsh,
    nmcli,
    permissions,
    take,
    termux,
)

pytestmark = needs_shell

CAT = shutil.which("cat")
PRINTERS = {"nmcli": nmcli, "iw": iw, "netsh": netsh}
HALL, BATH, LOFT = {A: -52, B: -70, C: -82}, {A: -76, B: -55, C: -64}, {A: -85, B: -79, C: -58}


@pytest.fixture(params=["0", "1"], ids=["still", "drifting"])
def stand_in(request, programs, monkeypatch):
    """Installs a script that ignores arguments it does not know."""
    (programs / "cat").symlink_to(CAT)
    monkeypatch.setenv("DRIFT", request.param)
    monkeypatch.setenv("STATE", str(programs / "state"))
    folder = Path(__file__).with_name("stand_ins")
    return lambda name: monkeypatch.setenv("PATH", f"{folder / name}:{programs}")


@pytest.mark.parametrize(
    ("name", "message"), [("nmcli-refused", "permission.*sudo"), ("netsh-connected", "repeating")]
)
def test_a_cache_that_is_never_renewed_gives_no_scan(stand_in, name, message):
    stand_in(name)
    with pytest.raises(InputError, match=message):
        take(1)


@pytest.mark.parametrize(
    ("name", "scan"),
    [("nmcli-connected", {"02:00:00:00:00:02": -45}), ("iw-stale", {"02:00:00:00:00:01": -61})],
)
def test_old_and_misrated_readings_are_left_out(stand_in, name, scan):
    stand_in(name)
    assert take(1) == [scan]


@pytest.mark.parametrize("program", PRINTERS)
def test_repeats_and_a_busy_radio_are_skipped(programs, program):
    hall, bath, loft = map(PRINTERS[program], (HALL, BATH, LOFT))
    install(programs, program, hall, bath, bath, Failure("Device or resource busy"), loft, hall)
    assert take(3, previous=HALL) == [BATH, LOFT, HALL]


@pytest.mark.parametrize("program", PRINTERS)
@pytest.mark.parametrize(
    "later", [HALL | {A: -61}, {A: -52, B: -70}], ids=["connected AP moves", "an AP expires"]
)
def test_the_last_rooms_list_is_no_scan_of_the_next(programs, program, later):
    install(programs, program, *(PRINTERS[program](levels, A) for levels in [later, HALL] * 3))
    with pytest.raises(InputError, match="keeps repeating"):
        take(1, previous=HALL)


@pytest.mark.parametrize("program", ["nmcli", "netsh"])
def test_a_list_cached_on_the_way_to_the_room_is_skipped(programs, program):
    install(programs, program, *map(PRINTERS[program], (LOFT, BATH)))
    assert take(1, previous=HALL) == [BATH]


@pytest.mark.parametrize(
    "answer",
    [
        permissions("auth"),
        permissions("yes", "network-control") + "\n" + permissions("no"),
        permissions("auth", "network-control"),
    ],
)
def test_nmclis_permission_is_checked_before_scanning(programs, answer):
    install(programs, "nmcli", nmcli(HALL), nmcli(BATH), answers={"*permissions": answer})
    with pytest.raises(InputError, match=r"no permission.*sudo"):
        take(1)
    assert "list" not in (programs / "asked").read_text()


@pytest.mark.parametrize("answer", [permissions("unknown"), Failure("Error: Timeout was reached")])
def test_nmclis_list_must_change_if_its_permission_is_unknown(programs, answer):
    install(programs, "nmcli", *map(nmcli, [HALL] * 4 + [BATH]), answers={"*permissions": answer})
    assert take(1) == [BATH]


def test_nmclis_cache_is_known_by_the_connected_ap_moving_alone(programs):
    install(programs, "nmcli", *(nmcli(HALL | {A: dbm}, A) for dbm in range(-70, -50)))
    with pytest.raises(InputError, match="keeps repeating"):
        take(1)


def test_nmcli_giving_up_on_a_rescan_is_a_failure(programs, monkeypatch):
    install(programs, "nmcli", nmcli(HALL), nmcli(BATH))
    clock = SimpleNamespace(monotonic=count(step=15).__next__)
    monkeypatch.setattr("fastloc.survey.live.nmcli.time", clock)
    with pytest.raises(InputError, match="gave up"):
        take(1)


@pytest.mark.parametrize(("linked", "scan"), [(A, BATH), (C, {B: -55, C: -64})])
def test_iw_gives_the_level_of_nmclis_connected_ap(programs, linked, scan):
    install(programs, "nmcli", nmcli(HALL, A), nmcli(BATH, A))
    install(programs, "iw", f"Connected to {linked} (on wlan7)\n\tSSID: flat\n\tsignal: -76 dBm")
    assert take(1, interface="wlan7") == [scan]
    assert "ifname wlan7 --rescan yes" in (programs / "asked").read_text()


def test_iw_flushes_on_a_client_interface(programs):
    interfaces = "phy#0\n\tInterface ap0\n\t\ttype AP\n\tInterface wlan1\n\t\ttype managed"
    install(programs, "iw", iw(HALL), answers={"dev": interfaces})
    assert take(1) == [HALL]
    assert "dev wlan1 scan flush" in (programs / "asked").read_text()


@pytest.mark.parametrize("answers", [{}, {"*flush": Failure("Operation not supported (-95)")}])
def test_iws_old_readings_are_dropped_where_flush_does_not_work(programs, answers):
    only_link, one_old = iw(HALL, A, {B: 9000, C: 9000}), iw(BATH, A, {C: 27_000})
    install(programs, "iw", only_link, one_old, answers=answers)
    assert take(1) == [{A: -76, B: -55}]


def test_lists_with_only_old_readings_do_not_hang(programs):
    install(programs, "iw", iw(HALL, ages=dict.fromkeys(HALL, 20_000)))
    with pytest.raises(InputError, match="keeps repeating"):
        take(1)


def test_iw_follows_a_home_with_one_ap(programs):
    install(programs, "iw", *(iw({A: dbm}, A) for dbm in (-50, -50, 0, -51)))
    assert take(2) == [{A: -50}, {A: -51}]


def test_termux_waits_for_readings_newer_than_its_start(programs):
    lists = [
        {A: (-50, 100), B: (-60, 101), C: (-70, 40)},
        {A: (-55, 110), B: (-60, 101), C: (-70, 40)},  # only the connected AP
        {A: (-80, 130), B: (-45, 131), C: (-66, 112)},  # C is from an earlier scan
        {A: (-80, 130), B: (-45, 131)},  # throttled
        {A: (-80, 160), B: (-45, 161)},  # a new scan with the same levels
        {A: (-81, 190), C: (-77, 191)},
    ]
    install(programs, "termux-wifi-scaninfo", *map(termux, lists))
    assert take(3) == [{A: -80, B: -45}, {A: -80, B: -45}, {A: -81, C: -77}]


@pytest.mark.parametrize(
    ("program", "reply", "message"),
    [
        ("iw", Failure("command failed: Operation not permitted (-1)"), "needs root"),
        ("iw", Failure("Network is down"), "check that Wi-Fi is on"),
        ("iw", "scan aborted!", "heard no AP"),
        ("nmcli", "", "heard no AP"),
        ("nmcli", nmcli({A: -50}, A), "needs iw"),
        ("netsh", Failure("start ms-settings:privacy-location"), "allow location access"),
        ("termux-wifi-scaninfo", termux({A: (-50, 5), B: (-60, 6)}), "throttling"),
        ("termux-wifi-scaninfo", '{"API_ERROR": "Location needs to be enabled"}', "Location on"),
        ("termux-wifi-scaninfo", '{"error": "Please grant the following permission"}', "allow"),
        ("termux-wifi-scaninfo", '{"API_ERROR": "Failed getting scan results"}', "Failed getting"),
        ("termux-wifi-scaninfo", termux({None: (-50, 5)}), "Location on"),
        ("termux-wifi-scaninfo", "[]", "heard no AP"),
        ("termux-wifi-scaninfo", "", "no list"),
        ("another", "", "found no program"),
    ],
)
def test_a_scanner_that_cannot_scan_is_explained(programs, program, reply, message):
    install(programs, program, reply)
    with pytest.raises(InputError, match=message):
        take(1)
