"""The result of a method, and the features that it trains on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from fastloc.base.arrays import Floats, SparseRows
from fastloc.base.threads import run_in_ranges
from fastloc.compiler.image import assemble
from fastloc.compiler.records import FIX, N_EVIDENCE
from fastloc.compiler.steps import ClassFeatures, Features
from fastloc.compiler.writer import Step
from fastloc.model import Fixes, Model
from fastloc.model.batches import as_batch
from fastloc.survey.survey import Survey
from fastloc_ext import native

UNHEARD_DBM = -99.0  # the boosted-trees paper's value for unheard, just below the sensitivity limit


@dataclass(frozen=True)
class Fitted:
    """What a method's `fit` returns.

    Attributes
    ----------
    steps : sequence of Step
        The steps that the runtime runs for each scan, in order.
    facts : dict
        Details of the training, for `model.note`. The values must be valid as JSON.
    """

    steps: Sequence[Step]
    facts: Mapping[str, Any] = field(default_factory=dict)


class Clusters(NamedTuple):
    """The steps that assign a scan to one of `size` clusters, for use as an extra feature."""

    steps: Sequence[Step] = ()
    size: int = 0

    def rules(self, one_hot: bool = False) -> list[ClassFeatures]:
        """Return the rule that adds the cluster to the features, or none without clusters."""
        return [ClassFeatures(self.size * one_hot)] if self.size else []


NO_CLUSTERS = Clusters()


class Traced(NamedTuple):
    """The fixes for a survey's windows, and the runtime's intermediate results."""

    fixes: Fixes
    features: SparseRows  # from the last features step; a window with no known AP has none
    evidence: Floats  # (windows, kinds), as runtime/core/floc_job.h lists them


def trace(model: Model, survey: Survey, window: int = 1, width: int = 0) -> Traced:
    """Run a survey through a model, and keep the intermediate results.

    The features are kept only if `width`, their number of columns, is given.
    """
    batch, count = as_batch(survey, None, window, model, len(model.aps))
    firsts, ends = survey.windows(window)
    readings = survey.readings.starts[ends] - survey.readings.starts[firsts]
    fixed, per_ap = model._max_features()
    capacity = fixed * count + per_ap * np.minimum(readings, len(model.aps)).sum() if width else 0

    records, evidence = np.empty(count, FIX), np.empty((count, N_EVIDENCE), np.float32)
    starts, columns, values = (
        np.zeros(count + 1, "i8"),
        np.empty(capacity, "i4"),
        np.empty(capacity, "f4"),
    )
    tracer = native.Trace(starts, columns, values, evidence)
    run_in_ranges(partial(model._locate_range, batch, records.view(np.uint8), tracer), count, 1)
    features = SparseRows(starts, columns[: starts[-1]], values[: starts[-1]], width)
    return Traced(Fixes(records, model.fields, model.labels), features, evidence)


def features_of(
    survey: Survey, features: Features, window: int = 1, after: Sequence[Step] = ()
) -> SparseRows:
    """Compute features with the runtime itself, so that training sees exactly what inference does.

    Parameters
    ----------
    survey : Survey
        The scans.
    features : Features
        The step that defines the features.
    window : int, default 1
        The number of consecutive scans to average.
    after : sequence of Step, optional
        Steps to run first. They are needed when a feature is the label that they predict.

    Returns
    -------
    SparseRows of shape (n_windows, features.width)
        An AP that was not heard has no cell.
    """
    model = Model(assemble([*after, features], survey, {}))
    return trace(model, survey, window, features.width).features
