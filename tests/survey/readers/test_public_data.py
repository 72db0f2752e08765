"""Every public file, against a plain parse that shares no code with the readers."""

import csv
import gzip
import json
import re
from collections import defaultdict
from statistics import fmean

import numpy as np
import pytest

import fastloc

WIDE_SITES = ("cetc331", "dsi1", "lib1", "miskolc", "tut?", "ujiindoorloc")
AP_COLUMN = re.compile(r"(WAP|AP|ap|MAC|rssValue)\d+|wifi-.*")


def lines(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        return file.read().splitlines()


def wide(header, rows, unheard=("100", "")):
    aps = [
        (at, name.removeprefix("wifi-"))
        for at, name in enumerate(header)
        if AP_COLUMN.fullmatch(name)
    ]
    return [[(ap, row[at]) for at, ap in aps if row[at] not in unheard] for row in rows]


def grouped(readings):
    scans = defaultdict(list)
    for scan, ap, level in readings:
        scans[scan].append((ap, level))
    return scans


def wide_csv(text):
    rows = csv.reader(text)
    return wide(next(rows), rows)


def arff(text):
    header = [line.split()[1] for line in text if line.startswith("@attribute")]
    return wide(header, csv.reader(filter(None, text[text.index("@data") + 1 :])), ["-99"])


def rooms(text):
    return [[(f"ap{at + 1}", line.split()[at]) for at in range(7)] for line in text]


def trace(text):
    return [re.findall(r";([0-9a-f:]+)=(-\d+),\d+,3", line) for line in text if line[0] == "t"]


def long_csv(text):
    return grouped((row[0], *row[5:]) for row in csv.reader(text[1:])).values()


def walk(text):
    rows = (line.split("\t") for line in text if "\tTYPE_WIFI\t" in line)
    scans = grouped((r[0], r[3], r[4]) for r in rows if int(r[0]) - int(r[6]) <= 5000)
    return [scans[time] for time in sorted(scans)]


def anyplace(text):
    return grouped((tuple(row[:4]), row[4], row[5]) for row in map(str.split, text)).values()


def find3(text):
    return [json.loads(line)["s"]["wifi"].items() for line in text]


def iw(text):
    return [[(text[0][4:21], next(line for line in text if "signal:" in line).split()[1])]]


def netsh(text):
    records = [at for at, line in enumerate(text) if "BSSID" in line]
    return [
        [(text[at].split()[-1], int(text[at + 1].split()[-1][:-1]) / 2 - 100) for at in records]
    ]


PARSERS = {
    **{f"{site}/*.csv*": wide_csv for site in WIDE_SITES},
    "uci-rooms/*": rooms,
    "mannheim/*.gz": trace,
    "mannheim/weka/*.arff.gz": arff,
    "uminho/*": long_csv,
    "mall-walks/*.gz": walk,
    "../samples/*.csv": wide_csv,
    "../samples/*.arff": arff,
    "../samples/anyplace*": anyplace,
    "../samples/*.jsons": find3,
    "../samples/iw*": iw,
    "../samples/netsh*": netsh,
}


@pytest.mark.parametrize("pattern", PARSERS)
def test_every_scan_and_level(data, pattern):
    paths = sorted(data.glob(pattern))
    assert paths
    for path in paths:
        survey = fastloc.read(path)
        column = {ap: at for at, ap in enumerate(survey.aps)}
        scans = list(PARSERS[pattern](lines(path)))
        cells = [row * len(column) + column[ap] for row, scan in enumerate(scans) for ap, _ in scan]
        levels = [float(level) for scan in scans for _, level in scan]
        size = len(scans) * len(column)
        with np.errstate(invalid="ignore"):
            means = np.bincount(cells, levels, size) / np.bincount(cells, minlength=size)
        assert np.array_equal(survey.rss.ravel(), means.astype(np.float32), equal_nan=True), path


def test_labels(data):
    path = data / "ujiindoorloc" / "validationData.csv.gz"
    survey, rows = fastloc.read(path), np.array(list(csv.reader(lines(path)))[1:], float)
    found = (*survey.position.T, survey.floor, survey.building, survey.device, survey.time)
    assert np.array_equal(np.column_stack(found), rows[:, [520, 521, 522, 523, 527, 528]])


def test_walks_stay_on_their_floor_plan(data):
    survey = fastloc.read(data / "mall-walks")
    plan = json.loads((data / "mall-walks" / "floor_info.json").read_text())["map_info"]
    position = survey.position[survey.has_position]
    assert fmean(survey.has_position) > 0.9
    assert ((position > 0) & (position < (plan["width"], plan["height"]))).all()
