"""Anyplace's RSS logs and radio maps. What they call X is the latitude."""

import re
from collections.abc import Iterator

from fastloc.survey.readers import delimited
from fastloc.survey.readers.file import File
from fastloc.survey.readers.long import long_survey
from fastloc.survey.readers.records import Log
from fastloc.survey.readers.tabular import surveys_of
from fastloc.survey.survey import Survey

_READING = (
    r"^\s*(?<time>\d+)\s+(?<latitude>\S+)\s+(?<longitude>\S+)\s+(?<heading>\S+)\s+(?<ap>\S+)"
    r"\s+(?<rssi>\S+)(?:\s+(?<floor>\S+))?(?:\s+(?<building>\S+))?\s*$"
)


def read_anyplace(file: File) -> Iterator[Survey]:
    if marker := re.match(r"\s*# *NaN +(\S+)", file.head):
        yield from _radio_map(file, marker[1])
        return
    table = Log(file).records(
        r"^\s*[^#\s]", _READING, "time latitude longitude heading BSSID dBm floor"
    )
    if table.frame.height:
        yield long_survey(table, {role: role for role in table.frame.columns})


def _radio_map(file: File, unheard: str) -> Iterator[Survey]:
    if file.options.get("unheard") is None:
        file.options = {**file.options, "unheard": unheard}
    file.options = {**file.options, "columns": {"latitude": 1, "longitude": 2}}
    return surveys_of(delimited.tables(file.blocks(), file))
