"""A user's own method: any object with `fit(survey)` and `locate(scan, heading=None)`."""

import copy
import inspect
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import cloudpickle
import numpy as np

from fastloc.base.errors import InputError
from fastloc.base.text import quoted
from fastloc.study.cost.timing import Workload, varied_requests
from fastloc.study.external.adapter import Adapter, PlainFixes, with_gaps
from fastloc.survey import fields
from fastloc.survey.survey import Survey

_FIELDS = ("x", "y", "z", "floor", "zone", "building", "radius", "known")


class CustomModel(Adapter):
    """Fits a copy of the user's object, so that no run sees what another has learned."""

    def __init__(self, method: Any, survey: Survey, seed: int) -> None:
        super().__init__(survey)
        method = copy.deepcopy(method)
        for name in ("seed", "random_state"):
            if getattr(method, name, 0) is None:
                setattr(method, name, seed)
        # The copy keeps a method that edits its survey from changing the other methods' data.
        fitted = method.fit(copy.deepcopy(survey[survey.has_position | survey.has_zone]))
        self._method = fitted if hasattr(fitted, "locate") else method

    @property
    def size(self) -> int | None:
        """The size of the pickled object in bytes, unless it cannot be pickled."""
        with suppress(Exception):
            return len(cloudpickle.dumps(self._method))
        return None

    def workload(self, test: Survey, batch: Survey, window: int) -> Workload:
        """Return the calls to time. Their arguments are ready, so only the method is timed."""
        requests = varied_requests(self.queries(test, window)[0], 1)
        if not hasattr(self._method, "locate_many"):
            return Workload(self._locator(), requests)
        scans = self.queries(batch, window)[0]
        return Workload(
            self._locator(), requests, partial(self._method.locate_many, scans), len(scans)
        )

    def _locate_windows(self, scans: Survey, window: int) -> PlainFixes:
        queries, heard = self.queries(scans, window)
        if hasattr(self._method, "locate_many"):
            answers = self._method.locate_many(queries)
            if answers is None:
                raise InputError("locate_many returned None; return a fix for each scan")
        else:
            headings = np.full(len(queries), np.nan) if queries.heading is None else queries.heading
            locate = self._locator()
            answers = (
                locate(queries.scan(row), None if np.isnan(heading) else heading)
                for row, heading in enumerate(headings.tolist())
            )
        columns = _named_fields(answers) or _as_columns(list(map(_fields_of_fix, answers)))
        fixes = _as_fixes(columns, len(queries))
        if fixes.position is None and fixes.zone is not None and self.places.zone is None:
            raise InputError("it gave zones, but the survey has none; return (x, y)")
        return with_gaps(fixes, heard)

    def _locator(self) -> Callable[[Any, float | None], object]:
        locate: Callable[..., object] = self._method.locate
        with suppress(ValueError):  # a compiled method may have no signature
            parameters = list(inspect.signature(locate).parameters.values())
            if len(parameters) == 1 and parameters[0].kind != inspect.Parameter.VAR_POSITIONAL:
                return lambda scan, _: locate(scan)
            if (
                len(parameters) > 1
                and parameters[1].kind != inspect.Parameter.POSITIONAL_OR_KEYWORD
            ):
                return lambda scan, heading: locate(scan, heading=heading)
        return locate


def _named_fields(answer: Any) -> dict[str, Any]:
    """Return the fields of a fix, or the columns of many, from attributes or from keys."""
    if isinstance(answer, Mapping) or hasattr(answer, "columns"):
        return {name: answer[name] for name in _FIELDS if name in answer}
    return {name: getattr(answer, name) for name in _FIELDS if hasattr(answer, name)}


def _fields_of_fix(answer: Any) -> dict[str, Any]:
    if answer is None or (isinstance(answer, float | np.floating) and np.isnan(answer)):
        return {}
    if isinstance(answer, str | int | np.integer):
        return {"zone": answer}
    if named := _named_fields(answer):
        return named
    with suppress(TypeError, ValueError):
        if (coordinates := np.array(answer, float).ravel()).size in (2, 3):
            return dict(zip("xyz", coordinates.tolist(), strict=False))
    raise InputError(
        f"a fix cannot be {quoted(answer)}; return (x, y), (x, y, z), a zone, a Fix, or an object "
        "or a dict with fields such as x, y, floor and zone"
    )


def _as_columns(fixes: list[dict[str, Any]]) -> dict[str, Any]:
    return {name: [fix.get(name) for fix in fixes] for name in _FIELDS}


def _as_fixes(columns: dict[str, Any], count: int) -> PlainFixes:
    for column in columns.values():
        if column is not None and len(column) != count:
            raise InputError(f"locate_many returned {len(column):,} fixes for {count:,} scans")
    x, y, z, floor, radius, known = (
        fields.as_numbers(columns.get(name), count, name)
        for name in ("x", "y", "z", "floor", "radius", "known")
    )
    zone, building = (fields.as_labels(columns.get(n), count, n) for n in ("zone", "building"))
    position = None
    if x is not None and y is not None:
        position = np.column_stack([x, y] if z is None else [x, y, z])
        position[np.isnan(x) | np.isnan(y)] = np.nan
    if position is None and zone is None and floor is None and building is None:
        raise InputError("locate gave no position, zone or floor for any scan; check its result")
    is_known = np.ones(count, bool) if known is None else known != 0
    return PlainFixes(
        is_known, position, zone, floor if floor is None else floor.round(), building, radius
    )
