"""The fastloc command, with simulated scans in place of a radio and a clock.

Each `record` gets scans from its own point, spread over three days. `--live` ends after them.
"""

import sys
import zlib
from itertools import count
from types import SimpleNamespace

import fastloc
from fastloc.cli import main
from fastloc.cli.commands import record
from fastloc.survey.live import scanners

POINTS, SCANS, DAY = 64, 60, 86_400


def live_scans(*_):
    survey = fastloc.simulate(POINTS, 6, rooms=4, per_point=SCANS, headings=0).survey
    point = zlib.crc32(" ".join(sys.argv[1:]).encode()) % POINTS
    return (survey.scan(point * SCANS + scan) for scan in range(SCANS))


if __name__ == "__main__":
    times = (1.7e9 + scan % 3 * DAY + scan for scan in count())
    scanners.live_scans, record.time = live_scans, SimpleNamespace(time=times.__next__)
    main()
