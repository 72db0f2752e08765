"""Which files a path stands for, and which files belong together."""

import glob
import re
from collections.abc import Iterable
from pathlib import Path

from fastloc.base.errors import SurveyError
from fastloc.base.text import listed
from fastloc.survey.readers.source import Notes

_PACKED = r"(?:\.(?:gz|bz2|xz|zip))?"
_SURVEY_FILE = re.compile(
    r"(?i)(rss-log.*|.*\.(csv|tsv|txt|log|dat|trace|arff|jsonl|ndjson|jsons?|parquet|xlsx?|ods|"
    rf"db|sqlite3?|mat)){_PACKED}"
)
_NO_SURVEY = re.compile(
    r"(?i)(readme|licen[sc]e|requirements|current\.loc|floor_info|geojson_map|~\$|thumbs\.db).*|"
    r".*-(weights|parameters)\.txt"
)
_COMFORD = re.compile(rf"(?i)(sample|rssi|ap)s?\.csv{_PACKED}")
_ROW_ALIGNED = re.compile(
    r"(?i)(?P<before>|.*(?:trn|tst|train|test|[\d_ .-]))"
    r"(?P<kind>rssi?|crd|coords?|coordinates|tms|ids)"
    rf"(?P<after>([_ .-].*)?)\.(csv|txt){_PACKED}"
)
_KINDS = {"rssi": "rss", "coord": "crd", "coords": "crd", "coordinates": "crd"}
_ANYPLACE = ("rss-log", "indoor-radiomap.txt", "indoor-radiomap-mean.txt")  # each made of the last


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
    similar = path.parent.glob(f"{glob.escape(name['before'])}*{glob.escape(name['after'])}.*")
    siblings = ((p, _ROW_ALIGNED.fullmatch(p.name)) for p in sorted(similar))
    found = {
        _KINDS.get(other["kind"].lower(), other["kind"].lower()): sibling
        for sibling, other in siblings
        if other and other.group("before", "after") == name.group("before", "after")
    }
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
    files = [path for path in files if not _is_derived(path)]
    if skipped := sorted({path.name for path in set(inside) - set(files)}):
        notes.say(f"Skipped files: {listed(skipped)}.")
    if not files:
        raise SurveyError(f"{folder}: holds no survey files; name the file to read")
    splits = [split_of(p.name) or split_of(str(p.parent.relative_to(folder))) for p in files]
    if {"train", "test"} <= set(splits):
        if split not in ("train", "test"):
            raise SurveyError(
                f"{folder}: holds both training and test files; name the files, "
                "or choose with --split train or test (split=)"
            )
        return [path for path, its in zip(files, splits, strict=True) if its == split]
    return files


def _is_derived(path: Path) -> bool:
    """Whether an Anyplace radio map lies beside the scans that it was made from."""
    sources = _ANYPLACE[: _ANYPLACE.index(path.name)] if path.name in _ANYPLACE else ()
    return any(path.with_name(name).is_file() for name in sources)


def split_of(name: str) -> str | None:
    """Whether a file's or a variable's name marks it as training or test data."""
    words = re.sub(r"([a-z])([A-Z])", r"\1_\2", name).lower()
    for split, short, long in (
        ("train", "trn", "train(ing)?|offline"),
        ("test", "tst", "test(ing)?|validation|online"),
    ):
        if re.search(rf"{short}\d*(rss|crd|tms|ids)|(?<![a-z])({long})(data)?(?![a-z ])", words):
            return split
    return None
