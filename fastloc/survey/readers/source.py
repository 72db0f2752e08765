"""One input: its name for messages, the caller's options, and the notes made while reading it."""

from collections import Counter
from collections.abc import Iterable

from fastloc.base.errors import SurveyError
from fastloc.survey.readers.options import ReadOptions


class LocatedError(SurveyError):
    """An error whose message already names its file."""


class Notes:
    """What a read took for what, and what it dropped, over all its files."""

    def __init__(self) -> None:
        self._said: dict[str, None] = {}
        self._counts: Counter[str] = Counter()

    def say(self, sentence: str) -> None:
        self._said[sentence] = None

    def count(self, what: str, number: float) -> None:
        self._counts[what] += int(number)

    def sentences(self) -> Iterable[str]:
        yield from self._said
        yield from (f"{what}: {number:,}." for what, number in self._counts.items() if number)


class Source:
    def __init__(self, name: str, options: ReadOptions, notes: Notes) -> None:
        self.name = name
        self.options = options
        self.notes = notes
        self.row_word = "line"
        self.guards_formulas = False  # as CSV and workbooks do

    def error(self, problem: str, line: int | None = None) -> SurveyError:
        where = self.name if line is None else f"{self.name}, {self.row_word} {line}"
        return LocatedError(f"{where}: {problem}")
