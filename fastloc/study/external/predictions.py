"""A file of fixes that another program made, with a row for each test scan."""

from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from fastloc.base.errors import InputError
from fastloc.study.external.adapter import Adapter, PlainFixes
from fastloc.survey.places import Places
from fastloc.survey.readers.file import File
from fastloc.survey.readers.formats import tables_in
from fastloc.survey.readers.source import Notes
from fastloc.survey.readers.tables.labels import parse_labels, survey_fields
from fastloc.survey.readers.tables.names import role_of
from fastloc.survey.readers.tables.table import stack
from fastloc.survey.survey import Survey

_ROLES = {"x", "y", "z", "longitude", "latitude", "zone", "floor", "building"}


class Predictions(NamedTuple):
    """The contents of a file of predictions."""

    name: str
    places: Places

    @classmethod
    def read(cls, path: Path) -> Self:
        """Read a table whose header names the columns, as `fastloc locate` writes it."""
        with File(path, {"as_is": True}, Notes()) as file:
            if not (tables := list(tables_in(file))):
                raise file.error("holds no predictions")
            table, roles = stack(tables), dict[str, str]()
            for name in table.columns:
                if (role := role_of(name)) in _ROLES and roles.setdefault(role, name) != name:
                    raise file.error(
                        f"both {roles[role]!r} and {name!r} could be the {role}; keep one"
                    )
            if not roles.keys() & {"x", "longitude", "zone", "floor"}:
                raise file.error("has no predictions; add a header such as x,y,floor,zone")
            labels = survey_fields(parse_labels(table, roles)[0])
        return cls(path.name, _as_places(labels, len(table)))


class PredictedModel(Adapter):
    """Gives the file's rows as its fixes."""

    def __init__(self, predictions: Predictions, survey: Survey) -> None:
        super().__init__(survey)
        self._predictions = predictions

    def _locate_windows(self, scans: Survey, window: int) -> PlainFixes:
        (name, places), count = self._predictions, len(scans.windows(window)[0])
        if places.size != count:
            raise InputError(
                f"{name} has {places.size:,} predictions for {count:,} test "
                f"{'scans' if window == 1 else 'windows'}; give a row for each, in their order"
            )
        return PlainFixes(np.ones(count, bool), *places)


def _as_places(labels: dict[str, Any], count: int) -> Places:
    """Clean the labels as a survey does, so that they compare equal with the true ones."""
    survey = Survey(np.empty((count, 0)), **labels)
    return Places(survey.position, survey.zone, survey.floor, survey.building)
