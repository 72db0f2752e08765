"""Stand-ins for the scanning programs, and what those print. No radio is used."""

import json
import shlex
import sys
from itertools import islice
from typing import NamedTuple

import pytest

from fastloc.survey.live.scanners import live_scans

A, B, C = (f"02:00:00:00:00:0{digit}" for digit in "abc")

needs_shell = pytest.mark.skipif(sys.platform == "win32", reason="stand-ins are shell scripts")


class Failure(NamedTuple):
    message: str


def install(folder, program, *replies, answers=()):
    """Each call gets the next reply, and the last one repeats. `answers` are for set arguments."""

    def command(reply):
        if isinstance(reply, Failure):
            return f"echo {shlex.quote(reply.message)} >&2; exit 1"
        return f"printf '%s\\n' {shlex.quote(reply)}; exit"

    answers = {"dev": "Interface wlan7", "*permissions": permissions("yes"), **dict(answers)}
    numbers = [*range(len(replies) - 1), "*"]
    count = folder / f"{program}.count"
    count.write_text("0\n")
    (folder / program).write_text(
        f'#!/bin/sh\necho "$*" >> {folder}/asked\ncase "$*" in\n'
        + "".join(f"{pattern}) {command(reply)};;\n" for pattern, reply in answers.items())
        + f"esac\nread n < {count}; echo $((n + 1)) > {count}\ncase $n in\n"
        + "".join(f"{n}) {command(reply)};;\n" for n, reply in zip(numbers, replies, strict=True))
        + "esac\n"
    )
    (folder / program).chmod(0o755)


def take(count, **options):
    return list(islice(live_scans(interval=0, **options), count))


def permissions(answer, name="wifi.scan"):
    return f"org.freedesktop.NetworkManager.{name}:{answer}"


def nmcli(levels, connected=None):
    def line(ap, dbm):
        mark, signal = ("*", dbm + 120) if ap == connected else (" ", round((dbm + 100) / 0.6))
        return ":".join([mark, ap.upper().replace(":", "\\:"), str(signal)])

    return "\n".join(line(*reading) for reading in levels.items())


def iw(levels, connected=None, ages=None):
    return "\n".join(
        f"BSS {ap}(on wlan7){' -- associated' * (ap == connected)}\n\tlast seen: 99.1s [boottime]\n"
        f"\tsignal: {dbm}.00 dBm\n\tlast seen: {(ages or {}).get(ap, 40)} ms ago"
        for ap, dbm in levels.items()
    )


def netsh(levels, connected=None):
    return "SSID 1 : flat\r\n" + "".join(
        f"    BSSID {number} : {ap}\r\n         Signal : {2 * (dbm + 100)}%\r\n"
        for number, (ap, dbm) in enumerate(levels.items(), 1)
    )


def termux(readings):
    """From each AP's level and the second since boot at which it was heard."""
    entries = [
        {"bssid": ap, "rssi": dbm, "ssid": "flat", "timestamp": second * 10**6}
        for ap, (dbm, second) in readings.items()
    ]
    return json.dumps(entries, indent=2)
