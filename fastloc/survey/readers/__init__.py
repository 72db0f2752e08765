"""Reading surveys from the files, folders and data frames that people have."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Unpack

from fastloc.base import limits
from fastloc.base.errors import InputError, SurveyError
from fastloc.base.progress import track
from fastloc.survey.readers.file import File
from fastloc.survey.readers.folders import files_of
from fastloc.survey.readers.formats import FORMATS, read_file
from fastloc.survey.readers.options import ReadOptions, check_options
from fastloc.survey.readers.scans import number_aps
from fastloc.survey.readers.source import LocatedError, Notes, Source
from fastloc.survey.readers.spellings import with_tidy_labels
from fastloc.survey.survey import Survey

__all__ = ["FORMATS", "ReadOptions", "read", "read_chunks"]


def read(source: Any, **options: Unpack[ReadOptions]) -> Survey:
    """Read a file, a folder or a data frame, or a list of them, as one survey.

    The format and the columns are recognised by content, and `survey.notes` says what was taken
    for what. Each option overrides one guess:

    format       a key of `FORMATS`
    columns      {role: column}, by name, by number from 1 or by pattern; None for "there is none"
    unheard      the number or word, or a list of them, that stands for an AP not heard
    scale        of levels that are not dBm: "nmcli", "netsh", "iwlist" or "negated"
    date_order   "dmy" or "mdy"
    decimal      "." or ","
    encoding     of the text, such as "cp1250"
    sheet        of a workbook
    split        the rows or files to keep where training and test scans come together
    max_age      seconds after which a walk's cached reading is dropped
    """
    notes, parts, scans = Notes(), [], 0
    for origin, chunks in _sources(source, options, notes, in_memory=True):
        kept = []
        for chunk in chunks:
            kept.append(chunk)
            if (scans := scans + len(chunk)) > limits.MAX_SCANS:
                raise origin.error(
                    f"takes the survey past {limits.MAX_SCANS:,} scans; take a sample"
                )
        parts += _over_the_same_aps(kept)
    return _finished(Survey.concatenate(parts), notes)


def read_chunks(source: Any, **options: Unpack[ReadOptions]) -> Iterator[Survey]:
    """The scans that `read` gives, in parts that may each have their own APs.

    JSON Lines, traces and wide tables of any length take constant memory.
    """
    notes = Notes()
    for _, chunks in _sources(source, options, notes, in_memory=False):
        yield from (_finished(chunk, notes) for chunk in chunks)


def _sources(
    given: Any, options: ReadOptions, notes: Notes, in_memory: bool
) -> Iterator[tuple[Source, Iterator[Survey]]]:
    check_options(options, FORMATS)
    items = (
        list(given)
        if isinstance(given, list | tuple | Iterator) and not hasattr(given, "read")
        else [given]
    )
    if not items:
        raise InputError("there is nothing to read; give at least one file")
    paths = [Path(item).expanduser() for item in items if isinstance(item, str | os.PathLike)]
    files = files_of(paths, options.get("split"), notes)
    for path in track(files, "Reading") if len(files) > 1 else files:
        with File(path, options, notes) as file:
            if in_memory:
                file.hold_to_limits()
            yield file, _checked(read_file(file), file)
    for item in items:
        if not isinstance(item, str | os.PathLike):
            source = Source("the data frame", options, notes)
            yield source, _checked(_read_frame(item, source), source)


def _read_frame(frame: Any, source: Source) -> Iterator[Survey]:
    from fastloc.survey.readers.frames import read_frame

    if not (hasattr(frame, "lazy") or hasattr(frame, "shape") or isinstance(frame, dict)):
        kind = type(frame).__name__
        raise InputError(f"cannot read a {kind}; give a path, a data frame or a list of them")
    return read_frame(frame, source)


def _checked(chunks: Iterator[Survey], source: Source) -> Iterator[Survey]:
    """Makes sure that there are scans, and that every complaint names the source."""
    empty = True
    try:
        for chunk in chunks:
            empty = False
            yield chunk
    except LocatedError:
        raise
    except SurveyError as error:
        raise source.error(str(error)) from error
    if empty:
        raise source.error("holds no scans; check that it is the right file")


def _over_the_same_aps(chunks: list[Survey]) -> list[Survey]:
    """So that the order of a file's APs does not depend on where its blocks end."""
    if len({chunk.aps for chunk in chunks}) == 1:
        return chunks
    aps = number_aps(dict.fromkeys(ap for chunk in chunks for ap in chunk.aps))[0]
    return [chunk.with_aps(aps) for chunk in chunks]


def _finished(survey: Survey, notes: Notes) -> Survey:
    survey = with_tidy_labels(survey, notes)
    survey.notes = tuple(notes.sentences())
    return survey
