"""One type and one spelling for each label, whichever file and line it came from."""

import re
from collections import Counter
from typing import Any
from unicodedata import normalize

import numpy as np

from fastloc.base.arrays import Labels
from fastloc.survey.readers.source import Notes, quoted
from fastloc.survey.survey import Survey

_WHOLE = re.compile(r"(-?[0-9]{1,15})(\.0*)?")


def with_tidy_labels(survey: Survey, notes: Notes) -> Survey:
    changes = {}
    for name in ("zone", "building", "device"):
        if (labels := getattr(survey, name)) is not None:
            listed = labels.tolist()
            distinct = set(listed) - {None}
            numbers = {} if name == "zone" else _as_numbers(distinct)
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


def _commonest_spellings(distinct: set[Any], listed: list[Any], notes: Notes) -> dict[Any, Any]:
    """Names that differ only in case or spacing are one name."""
    key = {label: normalize("NFC", " ".join(str(label).casefold().split())) for label in distinct}
    if len(set(key.values())) == len(key) and all(isinstance(label, str) for label in key):
        return {}
    best: dict[str, str] = {}
    for label, _ in Counter(listed).most_common():
        if label is not None and best.setdefault(key[label], str(label)) != str(label):
            notes.say(f"Took {quoted(label)} for {quoted(best[key[label]])}.")
    return {label: best[key[label]] for label in distinct}


def _mapped(listed: list[Any], new: dict[Any, Any]) -> Labels:
    return np.fromiter(map(new.get, listed), object, len(listed))
