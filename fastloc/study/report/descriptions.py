"""Describe a survey or a model for `fastloc inspect`, as a dict for JSON and as text."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from fastloc.base.text import byte_size, columns, first_few
from fastloc.model import Model
from fastloc.study.accuracy.outcomes import LABELS, is_given
from fastloc.survey.places import Frame, Places
from fastloc.survey.survey import FIELDS, Survey

_SHOWN = 8

Facts = dict[str, Any]
Lines = list[tuple[str, str]]


def survey_facts(survey: Survey) -> Facts:
    """Return a survey's size, labels, AP ranking and likely problems."""
    from fastloc.methods.preparation.cleaning import find_hotspots
    from fastloc.methods.selection import rank_aps
    from fastloc.study.accuracy.diagnosis import diagnose

    levels, heard = survey.readings.values, survey.readings.lengths
    usable = (survey.has_position | survey.has_zone) & (heard > 0)
    labelled = bool(usable.any())
    hotspots = find_hotspots(survey[usable]).tolist() if labelled else []
    return {
        "kind": "survey",
        "scans": len(survey),
        "aps": len(survey.aps),
        "readings": len(levels),
        "empty_scans": int(np.sum(heard == 0)),
        "level_range_dbm": [float(levels.min()), float(levels.max())] if len(levels) else None,
        "fields": [name for name in FIELDS if getattr(survey, name) is not None],
        **_place_facts(survey.places, survey.degrees),
        "notes": list(survey.notes),
        "ap_ranking": [
            {"ap": name, "bits": float(bits)}
            for name, bits in (rank_aps(survey) if labelled else [])
        ],
        "hotspots": [survey.aps[ap] for ap in hotspots],
        **diagnose(survey)._asdict(),
    }


def model_facts(model: Model) -> Facts:
    """Return a model's size, places, APs and training note."""
    return {
        "kind": "model",
        "method": model.method,
        "bytes": model.size,
        "aps": len(model.aps),
        **_place_facts(model.places, model.degrees),
        "note": model.note,
        "ap_names": list(model.aps),
    }


def describe_survey(facts: Facts) -> str:
    """Format the result of `survey_facts` as text."""
    heard = facts["readings"] / max(facts["scans"], 1)
    lines = [
        ("Scans", f"{facts['scans']:,}, of which {facts['empty_scans']:,} hear nothing"),
        ("APs", f"{facts['aps']:,}; a scan hears {heard:.1f} on average"),
        ("Fields", ", ".join(facts["fields"]) or "none"),
    ]
    if facts["level_range_dbm"]:
        lines.append(("Levels", "{:g} to {:g} dBm".format(*facts["level_range_dbm"])))
    lines += _place_lines(facts)
    if facts["ap_ranking"]:
        ranking = ["{ap} ({bits:.2f} bits)".format(**ap) for ap in facts["ap_ranking"]]
        thin = ["{place}: {scans:,} scans".format(**place) for place in facts["thin_places"]]
        alike = [
            "{} and {}: {:.0%} confused".format(*pair["places"], pair["confused_share"])
            for pair in facts["alike_places"]
        ]
        mislabels = [
            "labelled {labelled} but like {looks_like}: ".format(**found)
            + f"scan{'s' * (len(found['scans']) > 1)} {first_few(found['scans'])}"
            for found in facts["likely_mislabels"]
        ]
        lines += _listed("Most informative APs", ranking) + _listed("Thinly surveyed", thin)
        lines += _listed("Cannot be told apart", alike) + _listed("Likely mislabels", mislabels)
    if facts["hotspots"]:
        lines += _listed("Passing hotspots", facts["hotspots"])
    return columns(lines)


def describe_model(facts: Facts) -> str:
    """Format the result of `model_facts` as text."""
    lines = [("Size", byte_size(facts["bytes"])), ("APs", f"{facts['aps']:,}")]
    return columns([*lines, *_place_lines(facts), *_note_lines(facts["note"])])


def describe_note(note: Mapping[str, Any]) -> str:
    """Format a model's training note as text."""
    return columns(_note_lines(note))


def _place_facts(places: Places, degrees: bool) -> Facts:
    facts: Facts = {"places": places.size, "degrees": degrees, "extent_metres": None}
    if places.position is not None:
        position = places.position[is_given(places.position)]
        metres = Frame.around(position, degrees).to_metres(position)
        extent = np.ptp(metres, axis=0).tolist()
        facts["extent_metres"] = extent if extent[-1] else extent[:2]
    for name in LABELS:
        labels = getattr(places, name)
        labels = [] if labels is None else labels[is_given(labels)].tolist()
        facts[f"{name}s"] = (
            sorted({*map(int, labels)}) if name == "floor" else [*dict.fromkeys(labels)]
        )
    return facts


def _place_lines(facts: Facts) -> Lines:
    places = f"{facts['places']:,}"
    if facts["extent_metres"]:
        places += f", over {' × '.join(f'{side:,.1f}' for side in facts['extent_metres'])} m"
    labels = {f"{name}s".title(): facts[f"{name}s"] for name in LABELS}
    return [("Places", places)] + [(name, first_few(them)) for name, them in labels.items() if them]


def _note_lines(note: Mapping[str, Any], indent: str = "") -> Iterator[tuple[str, str]]:
    for key, value in note.items():
        words = key.replace("_", " ")
        title = re.sub(r"\b[Aa]p(?=s?\b)", "AP", indent + words if indent else words.capitalize())
        if isinstance(value, Mapping) and any(isinstance(v, dict | list) for v in value.values()):
            yield title, ""
            yield from _note_lines(value, indent + "  ")
        elif isinstance(value, list) and any(isinstance(v, dict | list | str) for v in value):
            yield from _listed(title, [_brief(item) for item in value])
        elif value is not None and _brief(value):
            yield title, _brief(value)


def _brief(value: Any) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{key}={_brief(v)}" for key, v in value.items() if v is not None)
    if isinstance(value, list):
        return first_few([_brief(item) for item in value])
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def _listed(title: str, items: list[str]) -> Lines:
    more = [f"and {len(items) - _SHOWN:,} more"] if len(items) > _SHOWN else []
    shown = items[:_SHOWN] + more or ["none found"]
    return [("" if at else title, item) for at, item in enumerate(shown)]
