"""What all methods of a study receive: a site's scans, split into training and test scans."""

import hashlib
from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import numpy as np

from fastloc.base.arrays import Indices
from fastloc.base.checks import check_count, check_instance, check_seed
from fastloc.base.errors import InputError
from fastloc.base.progress import with_progress
from fastloc.study.accuracy.outcomes import check_test_survey
from fastloc.survey import splits
from fastloc.survey.survey import FIELDS, Survey


class Design(NamedTuple):
    """The test protocol of a study. `split` and `folds` apply to sites without a test survey."""

    window: int = 1
    split: str = "auto"
    folds: int | None = None  # None holds out a fifth, or more of a small survey
    per_point: int | None = None

    def checked(self) -> Self:
        """Validate the counts, and return a copy with plain Python integers."""
        folds, per_point = (
            None if count is None else check_count(name, count)
            for name, count in (("folds", self.folds), ("per_point", self.per_point))
        )
        return type(self)(check_count("the window", self.window), self.split, folds, per_point)


class Problem(NamedTuple):
    """The data that all methods receive: one site's scans, split with one seed."""

    site: str
    seed: int
    design: Design
    survey: Survey
    test: Survey | list[splits.Split]
    data_hash: str

    @classmethod
    def of(cls, site: str, survey: Survey, test: Survey | None, design: Design, seed: int) -> Self:
        """Check the surveys, and split the training survey if `test` is None."""
        check_instance("the survey", survey, Survey, "fastloc.read")
        design, seed = design.checked(), check_seed(seed)
        if test is not None:
            if design.folds is not None or design.split != "auto":
                raise InputError(
                    "a test survey cannot be combined with a split or folds; give only one"
                )
            check_test_survey(test, survey.aps, survey.places, survey.degrees)
            return cls(site, seed, design, survey, test, data_hash(survey, test))
        if design.folds is None and design.split == "auto":
            parts = splits.validation_folds(survey, seed)
        elif design.folds is None:
            parts = [splits.hold_out(survey, by=design.split, seed=seed)]
        else:
            parts = splits.folds(survey, design.folds, design.split, seed)
        return cls(site, seed, design, survey, parts, data_hash(survey))

    @property
    def split(self) -> str:
        """A description of the test scans, for reports."""
        if isinstance(self.test, Survey):
            return f"a separate test survey of {len(self.test):,} scans"
        if self.design.folds is None:
            return f"held out {splits.describe(self.test)}"
        return f"{len(self.test)} folds of {splits.SCHEMES[self.test[0].by]}"

    def pairs(self) -> Iterator[tuple[Survey, Survey]]:
        """Yield the training scans and the test scans of each fold."""
        if isinstance(self.test, Survey):
            yield self._sampled(self.survey), self.test
            return
        for part in with_progress(self.test, "Folds") if len(self.test) > 1 else self.test:
            yield self._sampled(self.survey[part.train]), self.survey[part.test]

    @property
    def timed_scans(self) -> Survey:
        """The first fold's test scans. Only that fold's models are timed."""
        return self.test if isinstance(self.test, Survey) else self.survey[self.test[0].test]

    @property
    def test_rows(self) -> Indices:
        """The row, in its original survey, of the first scan of each tested window."""
        window = self.design.window
        if isinstance(self.test, Survey):
            return self.test.windows(window)[0]
        firsts = [part.test[self.survey[part.test].windows(window)[0]] for part in self.test]
        return np.concatenate(firsts)

    def _sampled(self, survey: Survey) -> Survey:
        per_point = self.design.per_point
        return survey if per_point is None else survey.sample(per_point, self.seed)


def data_hash(*surveys: Survey) -> str:
    """Return a SHA-256 hash of the scans and labels. It does not depend on the file format."""
    digest = hashlib.sha256()
    for survey in surveys:
        digest.update(repr((survey.aps, survey.degrees)).encode())
        arrays: list[Any] = [*survey.readings[:3], *(getattr(survey, name) for name in FIELDS)]
        for array in arrays:
            if array is None or array.dtype == object:
                digest.update(repr(None if array is None else array.tolist()).encode())
            else:
                digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()
