"""Which files a path stands for, and which files belong together."""

import re
from collections.abc import Iterable
from pathlib import Path

from fastloc.base.errors import SurveyError
from fastloc.base.text import listed
from fastloc.survey.readers.source import Notes

_PACKED = r"(?:\.(?:gz|bz2|xz|zip))?"
_SURVEY_FILE = re.compile(
    rf"(?i).*\.(csv|tsv|txt|log|dat|trace|arff|jsonl|ndjson|jsons?|parquet|xlsx?|ods){_PACKED}"
)
_NO_SURVEY = re.compile(
    r"(?i)(readme|licen[sc]e|current\.loc|floor_info|geojson_map|~\$).*|.*-(weights|parameters)\.txt"
)
_COMFORD = re.compile(rf"(?i)(sample|rssi|ap)s?\.csv{_PACKED}")
_ROW_ALIGNED = re.compile(rf"(?i)(.*(trn|tst)\d*)(rss|crd|tms|ids)(\.csv{_PACKED})")


def files_of(paths: Iterable[Path], split: str | None, notes: Notes) -> list[Path]:
    """A path for each part of the survey. Of files that belong together, just one is listed."""
    files: list[Path] = []
    for path in paths:
        files += _files_in(path, split, notes) if path.is_dir() else [path]
    leads = [_lead(file) for file in files]
    distinct = {lead.resolve(): lead for lead in leads}
    notes.count(
        "Skipped files that were named twice", len(files) - len({file.resolve() for file in files})
    )
    return list(distinct.values())


def comford_tables(path: Path) -> dict[str, Path]:
    if not _COMFORD.fullmatch(path.name) or not path.is_file():
        return {}
    found = {
        name[1].lower(): p
        for p in sorted(path.parent.iterdir())
        if (name := _COMFORD.fullmatch(p.name))
    }
    return found if {"sample", "rssi"} <= set(found) else {}


def row_aligned_files(path: Path) -> dict[str, Path]:
    name = _ROW_ALIGNED.fullmatch(path.name)
    if not name or not path.is_file():
        return {}
    siblings = ((p, _ROW_ALIGNED.fullmatch(p.name)) for p in sorted(path.parent.iterdir()))
    found = {other[3].lower(): p for p, other in siblings if other and other[1] == name[1]}
    return found if {"rss", "crd"} <= set(found) else {}


def _lead(path: Path) -> Path:
    return comford_tables(path).get("rssi") or row_aligned_files(path).get("rss") or path


def _files_in(folder: Path, split: str | None, notes: Notes) -> list[Path]:
    inside = [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    ]
    files = [
        p for p in inside if _SURVEY_FILE.fullmatch(p.name) and not _NO_SURVEY.fullmatch(p.name)
    ]
    if skipped := sorted({path.name for path in inside} - {path.name for path in files}):
        notes.say(f"Skipped files: {listed(skipped)}.")
    if not files:
        raise SurveyError(f"{folder}: holds no survey files; name the file to read")
    splits = [_split_of(path) for path in files]
    if {"train", "test"} <= set(splits):
        if split not in ("train", "test"):
            raise SurveyError(
                f"{folder}: holds both training and test files; name the files, "
                "or choose with --split train or test (split=)"
            )
        return [path for path, its in zip(files, splits, strict=True) if its == split]
    return files


def _split_of(path: Path) -> str | None:
    name = path.name.lower()
    if re.search(r"trn\d*(rss|crd|tms|ids)|(?<![a-z])(train(ing(data)?)?|offline)(?![a-z ])", name):
        return "train"
    is_test = re.search(
        r"tst\d*(rss|crd|tms|ids)|(?<![a-z])(test(ing)?|validation(data)?|online)(?![a-z ])", name
    )
    return "test" if is_test else None
