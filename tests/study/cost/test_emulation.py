import csv
import io

import pytest

import fastloc
from fastloc.export.emulator import CORTEX_M4
from fastloc.study.cost import emulation
from tests.export.tools import require_working

SURVEY, TEST = fastloc.simulate(48, 6, per_point=8, test_points=4)
METHODS = {"small": ("knn", {"best_aps": 3}), "large": "knn"}


def test_every_run_counts_the_same_instructions(tmp_path):
    require_working(CORTEX_M4)
    options = {"seconds": 0.001, "targets": "Cortex-M4"}
    first = fastloc.compare(SURVEY, TEST, METHODS, resume=tmp_path, **options)
    emulation._programs.clear()
    rebuilt = fastloc.compare(SURVEY, TEST, dict(reversed(METHODS.items())), **options)
    resumed = fastloc.compare(SURVEY, TEST, METHODS, resume=tmp_path, **options)
    for name in METHODS:
        assert first[name].chips == rebuilt[name].chips == resumed[name].chips

    small, large = (row.chips["cortex-m4"].instructions for row in first)
    assert small < large
    assert len(SURVEY) < large < 100 * SURVEY.readings.values.size  # k-NN visits every reading
    assert first.summary().instructions["cortex-m4"]["large"] == pytest.approx(large)
    assert f"{large:,}" in str(first)
    assert next(csv.DictReader(io.StringIO(first.to_csv())))["cortex-m4_instructions"] == str(small)


def test_a_chip_that_cannot_be_emulated_stops_the_study(monkeypatch):
    with pytest.raises(fastloc.InputError, match="cannot be emulated; choose from cortex"):
        fastloc.compare(SURVEY, TEST, targets=["esp8266"])
    monkeypatch.setenv("PATH", "")
    with pytest.raises(fastloc.InputError, match="needs arm-none-eabi-gcc and qemu-system-arm"):
        fastloc.compare(SURVEY, TEST, targets=["cortex-m4"])
