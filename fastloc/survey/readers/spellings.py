"""One type and one spelling for each label, whichever file and line it came from."""

import re
from collections import Counter
from typing import Any
from unicodedata import normalize

import numpy as np

from fastloc.base.arrays import Labels
from fastloc.base.text import quoted
from fastloc.survey.readers.source import Notes
from fastloc.survey.survey import Survey

_WHOLE = re.compile(r"(-?[0-9]{1,15})(\.0*)?")


def with_tidy_labels(survey: Survey, notes: Notes) -> Survey:
    changes = {}
    for name in ("zone", "building", "device"):
        if (labels := getattr(survey, name)) is not None:
            listed = labels.tolist()
            distinct = set(listed) - {None}
            numbers = _without_decimals(distinct) if name == "zone" else _as_numbers(distinct)
            if new := numbers or _commonest_spellings(distinct, listed, notes):
                changes[name] = _mapped(listed, new)
    return survey.replace(**changes) if changes else survey


def _as_numbers(labels: set[Any]) -> dict[Any, Any]:
    found = {label: _WHOLE.fullmatch(str(label)) for label in labels}
    return (
        {label: int(whole[1]) for label, whole in found.items() if whole}
        if all(found.values())
        else {}
    )


def _without_decimals(zones: set[Any]) -> dict[Any, Any]:
    """Room numbers that passed through a column of floats."""
    were_floats = all(re.fullmatch(r"[0-9]+\.0", zone) for zone in zones)
    return {zone: zone[:-2] for zone in zones} if were_floats else {}


def _commonest_spellings(distinct: set[Any], listed: list[Any], notes: Notes) -> dict[Any, Any]:
    """Names that differ only in case, spacing or the encoding of accents are one name."""
    text = {label: normalize("NFC", str(label)) for label in distinct}
    key = {label: " ".join(text[label].casefold().split()) for label in distinct}
    if len(set(key.values())) == len(key) and all(label == text[label] for label in distinct):
        return {}
    best: dict[str, str] = {}
    for label, _ in Counter(listed).most_common():
        if label is not None and best.setdefault(key[label], text[label]) != text[label]:
            notes.say(f"Took {quoted(label)} for {quoted(best[key[label]])}.")
    return {label: best[key[label]] for label in distinct}


def _mapped(listed: list[Any], new: dict[Any, Any]) -> Labels:
    return np.fromiter(map(new.get, listed), object, len(listed))
