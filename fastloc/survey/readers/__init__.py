"""Reading surveys from the files, folders and data frames that people have."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Unpack

from fastloc.base import limits
from fastloc.base.errors import InputError, SurveyError
from fastloc.base.packages import explain_missing_packages
from fastloc.base.progress import with_progress
from fastloc.survey.names import number_aps
from fastloc.survey.readers.file import File
from fastloc.survey.readers.folders import files_of
from fastloc.survey.readers.formats import FORMATS, tables_in
from fastloc.survey.readers.option_checks import check_options
from fastloc.survey.readers.options import ReadOptions
from fastloc.survey.readers.source import Notes, Source, SourceError
from fastloc.survey.readers.spellings import with_tidy_labels
from fastloc.survey.readers.tables import surveys_of
from fastloc.survey.readers.tables.checks import check_survey
from fastloc.survey.readers.tables.file_labels import template_advice
from fastloc.survey.readers.tables.table import Table
from fastloc.survey.survey import UNLABELLED, Survey

__all__ = ["FORMATS", "ReadOptions", "read", "read_chunks"]


@explain_missing_packages()
def read(source: Any, **options: Unpack[ReadOptions]) -> Survey:
    """Read a file, a folder or a data frame, or a list of them, as one survey.

    The format and the columns are recognised by content. `survey.notes` says how the input was
    understood, and what was dropped. An option adds to the guesses, and works for every format.

    Parameters
    ----------
    source : path, data frame, dict of columns, or a list of them
    format : str, optional
        A key of `FORMATS`.
    columns : dict, optional
        The column of each role, by name, by number from 1 or by pattern. None means that no
        column has that role.
    file_labels : str, optional
        A template that takes labels from each file's name, such as "{zone}" or "{x},{y}".
    unheard : number, str or list, optional
        Further markers for an AP that was not heard.
    scale : {"nmcli", "netsh", "iwlist", "negated"}, optional
        The scale of levels that are not dBm.
    position_unit : {"m", "cm", "mm", "km", "in", "ft", "yd"} or float, optional
        A number is the size of one unit in metres.
    heading_unit : {"degrees", "radians", "quarters", "eighths"}, optional
    date_order : {"dmy", "mdy"}, optional
    decimal : {".", ","}, optional
    encoding : str, optional
        The text's encoding, such as "cp1250".
    sheet : str, optional
        The sheet of a workbook, the table of a database or the matrix of a MATLAB file.
    split : str, optional
        The rows or files to keep where training and test scans come together.
    max_age : float, default 5
        Seconds after which a walk's cached reading is dropped.
    as_is : bool, default False
        Guess no markers and no labels, and skip the checks that the result makes sense.
    like : Survey or Model, optional
        Read scans of the same site. Its APs and its markers for unheard are recognised, and a bad
        level of any other AP is dropped.

    Returns
    -------
    Survey
    """
    notes, parts, paths, scans = Notes(), [], [], 0
    for origin, chunks in _sources(source, options, notes):
        origin.hold_to_limits()
        kept = []
        for chunk in chunks:
            kept.append(chunk)
            if (scans := scans + len(chunk)) > limits.MAX_SCANS:
                problem = f"takes the survey past {limits.MAX_SCANS:,} scans; take a sample"
                raise origin.error(problem)
        parts.append(Survey.concatenate(_over_the_same_aps(kept)))
        check_survey(parts[-1], origin)
        paths.append(origin.path)
    survey = Survey.concatenate(parts)
    if survey.position is not None or survey.zone is not None:
        notes.count("Scans with a blank place", (~survey.has_position & ~survey.has_zone).sum())
    elif options.get("like") is None:
        advice = " or ".join([*template_advice(paths), *dict.fromkeys(notes.label_advice)][:3])
        notes.say(f"{UNLABELLED}; for training, try {advice}." if advice else f"{UNLABELLED}.")
    return _finished(survey, notes)


def read_chunks(source: Any, **options: Unpack[ReadOptions]) -> Iterator[Survey]:
    """The scans that `read` gives, in parts that may each have their own APs.

    JSON Lines, traces and wide tables of any length take constant memory.
    """
    notes = Notes()
    with explain_missing_packages():
        for _, chunks in _sources(source, options, notes):
            yield from (_finished(chunk, notes) for chunk in chunks)


def _sources(
    given: Any, options: ReadOptions, notes: Notes
) -> Iterator[tuple[Source, Iterator[Survey]]]:
    check_options(options)
    items = (
        list(given)
        if isinstance(given, list | tuple | Iterator) and not hasattr(given, "read")
        else [given]
    )
    if not items:
        raise InputError("there is nothing to read; give at least one file")
    paths = [Path(item).expanduser() for item in items if isinstance(item, str | os.PathLike)]
    files = files_of(paths, options.get("split"), notes)
    for path in with_progress(files, "Reading") if len(files) > 1 else files:
        with File(path, options, notes) as file:
            yield file, _surveys(tables_in(file), file)
    for item in items:
        if not isinstance(item, str | os.PathLike):
            source = Source("the data frame", options, notes)
            yield source, _surveys(_frame_tables(item, source), source)


def _frame_tables(frame: Any, source: Source) -> Iterator[Table]:
    from fastloc.survey.readers.formats.frames import read_frame

    if not (hasattr(frame, "lazy") or hasattr(frame, "shape") or isinstance(frame, dict)):
        kind = type(frame).__name__
        raise InputError(f"cannot read a {kind}; give a path, a data frame or a list of them")
    return read_frame(frame, source)


def _surveys(tables: Iterator[Table], source: Source) -> Iterator[Survey]:
    """Make sure that there are scans, and that every error names the source."""
    empty = True
    try:
        for chunk in surveys_of(tables):
            empty = False
            yield chunk
    except SourceError:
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
