"""One scan on one line of JSON, for callers that must answer each line at once."""

from typing import Any, NamedTuple

import numpy as np

from fastloc.base.errors import SurveyError
from fastloc.survey.readers.formats.json_lines import with_find3_roles
from fastloc.survey.readers.options import ReadOptions
from fastloc.survey.readers.source import Notes, Source
from fastloc.survey.readers.tables import guesses, names, surveys_of, times
from fastloc.survey.readers.tables.records import Record, decode, records_in, table_of
from fastloc.survey.survey import Survey

_NUMBERS = {int, float}


class Scan(NamedTuple):
    rss: dict[str, float]
    heading: float | None = None
    time: float | None = None
    device: str | int | None = None


def scans_of(survey: Survey) -> list[Scan]:
    fields = [
        [None] * len(survey) if field is None else [v if v == v else None for v in field.tolist()]
        for field in (survey.heading, survey.time, survey.device)
    ]
    return list(map(Scan, map(survey.scan, range(len(survey))), *fields))


class ScanParser:
    """Gives what `read` gives for the same line. An ordinary line skips building a table."""

    def __init__(self, options: ReadOptions) -> None:
        self._source = Source("the scan", options | {"as_is": True}, Notes())
        self._source.row_word = "record"
        self._has_options = bool(options.keys() - {"like"})

    def parse(self, line: str | bytes) -> Scan:
        try:
            records = list(records_in(decode(line)))
        except RecursionError as error:
            raise SurveyError("is nested too deeply; send a scan a line") from error
        if len(records) != 1:
            raise SurveyError(f"holds {len(records)} scans; send a scan a line")
        if not self._has_options and (scan := self._ordinary(records[0])):
            return scan
        table = with_find3_roles(table_of(records, np.ones(1, np.int64), self._source))
        surveys = list(surveys_of([table]))
        return scans_of(surveys[0])[0] if surveys else Scan({})

    def _ordinary(self, record: Record) -> Scan | None:
        """One list of levels in dBm, and labels that need no parsing. None for anything else."""
        labels: dict[str, Any] = {}
        for key, value in record.cells.items():
            role = {"d": "device"}.get(key) or names.role_of(key)
            if role in ("heading", "time", "device") and value is not None:
                is_plain = type(value) is str if role == "device" else type(value) in _NUMBERS
                if not is_plain or role in labels or names.unit_of(key) or not value:
                    return None
                labels[role] = value / times.ticks_per_second(value) if role == "time" else value
            elif (
                (names.has_word(guesses.TIME_WORD, key) and role != "time")
                or not (names.names_no_ap(key) or type(value) is str)
                or role in ("date", "ap")
            ):
                return None
        rss = next(iter(record.readings.values())) if len(record.readings) == 1 else None
        if type(rss) is list:
            try:
                pairs, rss = rss, {reading["bssid"]: reading["rssi"] for reading in rss}
            except (KeyError, TypeError):
                return None
            if len(rss) < len(pairs) or not all(
                type(ap) is str and not names.is_placeholder(ap) for ap in rss
            ):
                return None
        if not rss or not set(map(type, rss.values())) <= _NUMBERS or min(rss.values()) > -20:
            return None
        return Scan(rss, **labels)
