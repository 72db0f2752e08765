"""Anyplace's RSS logs and radio maps. What they call X is the latitude."""

import re
from collections.abc import Iterator
from dataclasses import replace

from fastloc.survey.readers.file import File
from fastloc.survey.readers.formats import delimited
from fastloc.survey.readers.formats.logs import records
from fastloc.survey.readers.tables.table import Table

_READING = (
    r"\s*(?P<time>\d+)\s+(?P<latitude>\S+)\s+(?P<longitude>\S+)\s+(?P<heading>\S+)\s+(?P<ap>\S+)"
    r"\s+(?P<rssi>\S+)(?:\s+(?P<floor>\S+))?(?:\s+(?P<building>\S+))?\s*$"
)


def read_anyplace(file: File) -> Iterator[Table]:
    if marker := re.match(r"\s*# *NaN +(\S+)", file.head):
        file.stated_markers = [marker[1]]
        yield from (_radio_map(table, file) for table in delimited.tables(file.blocks(), file))
    else:
        form = "time latitude longitude heading BSSID dBm floor"
        yield records(file.text().split("\n"), r"\s*[^#\s]", _READING, form, file)


def _radio_map(table: Table, file: File) -> Table:
    """Anyplace keeps each floor's map in a folder named after the floor."""
    roles = dict(zip(("latitude", "longitude"), table.columns, strict=False))
    floor = file.path.resolve().parent.name
    if file.path.name.startswith("indoor-radiomap") and re.fullmatch(r"-?\d{1,3}", floor):
        table = table.with_roles(floor=table.constant(floor))
    return replace(table, roles={**table.roles, **roles})
