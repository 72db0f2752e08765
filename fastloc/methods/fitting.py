"""What methods share: their result, the checks on their settings, and the runtime's features."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from fastloc.base.arrays import Floats, SparseRows
from fastloc.base.threads import run_in_ranges
from fastloc.compiler.image import assemble
from fastloc.compiler.steps import Features, LabelFeatures
from fastloc.compiler.writer import Step
from fastloc.model import Fixes, Model
from fastloc.model.batches import as_windows
from fastloc.model.fixes import FIX
from fastloc.survey.survey import Survey
from fastloc_ext import native

UNHEARD_DBM = -99.0  # the boosted-trees paper's stand-in, just under a receiver's sensitivity


@dataclass(frozen=True)
class Fitted:
    steps: Sequence[Step]
    facts: Mapping[str, Any] = field(default_factory=dict)  # for the model's note


class Clusters(NamedTuple):
    """Steps whose label is the scan's cluster, for a classifier to take as one more feature."""

    steps: Sequence[Step] = ()
    size: int = 0

    def rules(self, one_hot: bool = False) -> list[LabelFeatures]:
        return [LabelFeatures(self.size * one_hot)] if self.size else []


NO_CLUSTERS = Clusters()


class Traced(NamedTuple):
    """How each window left the runtime."""

    fixes: Fixes
    features: SparseRows  # from the last features step; a window with no known AP has none
    evidence: Floats  # (windows, kinds), as runtime/floc_job.h lists them


def trace(model: Model, survey: Survey, window: int = 1, width: int = 0) -> Traced:
    """Run a survey through a model. Its features are kept only if their `width` is given."""
    batch, count = as_windows(survey, None, window, len(model.aps), model._ap_number)
    firsts, ends = survey.windows(window)
    readings = survey.readings.starts[ends] - survey.readings.starts[firsts]
    fixed, per_ap = model._max_features()
    room = fixed * count + per_ap * np.minimum(readings, len(model.aps)).sum() if width else 0

    records, evidence = np.empty(count, FIX), np.empty((count, native.N_EVIDENCE), np.float32)
    starts, columns, values = np.zeros(count + 1, "i8"), np.empty(room, "i4"), np.empty(room, "f4")
    tracer = native.Trace(starts, columns, values, evidence)
    run_in_ranges(partial(model._locate_range, batch, records.view(np.uint8), tracer), count, 1)
    features = SparseRows(starts, columns[: starts[-1]], values[: starts[-1]], width)
    return Traced(Fixes(records, model.fields, model.labels), features, evidence)


def features_of(
    survey: Survey, features: Features, window: int = 1, after: Sequence[Step] = ()
) -> SparseRows:
    """Each window's features, from the runtime itself, so that training and use cannot drift.

    `after` are the steps that come first, when a rule reads their label.
    """
    model = Model(assemble([*after, features], survey, {}))
    return trace(model, survey, window, features.width).features
