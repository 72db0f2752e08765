"""One input: its name for messages, the caller's options, and the notes made while reading it."""

from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import SupportsInt

from fastloc.base.errors import SurveyError
from fastloc.survey.names import ap_key
from fastloc.survey.readers.options import ReadOptions


class SourceError(SurveyError):
    """An error whose message already names its source."""


class Notes:
    """How the input was understood, and what was dropped, over all the files of a read."""

    def __init__(self) -> None:
        self.label_advice: list[str] = []  # options to try if no labels are found
        self.unnamed_aps = 0  # how many APs each file without a header has
        self._said: dict[str, None] = {}
        self._counts: Counter[str] = Counter()

    def say(self, sentence: str) -> None:
        self._said[sentence] = None

    def count(self, what: str, number: SupportsInt) -> None:
        self._counts[what] += int(number)

    def sentences(self) -> Iterable[str]:
        yield from self._said
        yield from (f"{what}: {number:,}." for what, number in self._counts.items() if number)


class Source:
    def __init__(self, name: str, options: ReadOptions, notes: Notes) -> None:
        self.name = name
        self.options = options.copy()  # a format adds what the file itself declares
        self.notes = notes
        self.path = Path()
        self.row_word = "line"
        self.stated_markers: list[str] = []  # what the file itself says stands for unheard
        self.is_spreadsheet = False  # where ? is a gap, and an apostrophe guards a formula

    def error(self, problem: str, line: int | None = None) -> SurveyError:
        where = self.name if line is None else f"{self.name}, {self.row_word} {line}"
        return SourceError(f"{where}: {problem}")

    def hold_to_limits(self) -> None:
        """Called when the whole content will be kept in memory."""

    def is_known_ap(self, name: str) -> bool:
        """Whether the survey or model given as `like` has this AP."""
        return ap_key(name) in self._known_keys

    @cached_property
    def _known_keys(self) -> set[int]:
        like = self.options.get("like")
        return set() if like is None else set(map(ap_key, like.aps))
