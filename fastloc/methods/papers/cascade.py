"""The filter-cluster cascade: keep the best APs, cluster on them, and classify with the cluster."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits

from fastloc.base.arrays import Indices, SparseRows
from fastloc.base.checks import check_choice, check_count
from fastloc.base.errors import UnsuitableError
from fastloc.base.limits import MAX_APS
from fastloc.base.progress import with_progress
from fastloc.compiler.image import assemble
from fastloc.compiler.steps import ClassFeatures, DistanceMap, Features, LevelFeatures, Route, TopK
from fastloc.compiler.writer import Step
from fastloc.learn.c45 import C45Classifier
from fastloc.methods.baselines import mlp, naive_bayes
from fastloc.methods.fitting import (
    NO_CLUSTERS,
    Clusters,
    Fitted,
    features_of,
)
from fastloc.methods.selection import rank_aps, ranked_columns
from fastloc.methods.targets import for_target
from fastloc.methods.voting_trees import fit_voting_trees
from fastloc.model import Model
from fastloc.survey.fields import is_missing
from fastloc.survey.metrics import position_errors
from fastloc.survey.splits import hold_out
from fastloc.survey.survey import Survey

_AP_COUNTS = (3, 5, 10, 20, 50, 100, 200, 500)
_CLUSTER_COUNTS = (2, 3, 5, 7, 10, 20, 40)
_DEFAULT_CLUSTERS = 7  # the paper's number; used if the survey is too small for validation
_MAX_CLUSTERS = 255
_MAX_VALIDATION_TRAINING_SCANS = 6000
_LEVELS = LevelFeatures(origin=-105.0, minimum=0.0)

Curve = dict[int, float]  # the validation error at each count


class _Cascade(NamedTuple):
    """The settings of a cascade, except the numbers of APs and clusters."""

    classify: Callable[[Survey, Clusters], Fitted]
    per_cluster: bool
    seed: int

    def steps(self, survey: Survey, best: Indices, clusters: int) -> Sequence[Step]:
        survey = _keep_readings_of(survey, best)
        if clusters == 1:
            return self.classify(survey, NO_CLUSTERS).steps
        found = _cluster(survey, best, clusters, self.seed)
        if not self.per_cluster:
            return self.classify(survey, found).steps
        member_of = features_of(survey, Features(0, [ClassFeatures()]), after=found.steps).values
        *others, largest = sorted(np.unique(member_of), key=lambda at: (member_of == at).sum())
        models = {
            int(at): self.classify(survey[member_of == at], NO_CLUSTERS).steps
            for at in (*others, largest)
        }
        return [*found.steps, Route("class", models, models.pop(int(largest)))]


def fit(
    survey: Survey,
    *,
    seed: int,
    classifier: str = "c45",
    aps: int | None = None,
    clusters: int | None = None,
    per_cluster: bool = False,
    target: str = "place",
) -> Fitted:
    """Select APs, cluster the scans by k-means, and train a classifier.

    Parameters
    ----------
    classifier : {"c45", "naive-bayes", "mlp"}, default "c45"
        The final classifier.
    aps : int, optional
        The number of APs to keep. By default, validation chooses it.
    clusters : int, optional
        The number of clusters. By default, validation chooses it.
    per_cluster : bool, default False
        Train a classifier for each cluster. Otherwise the cluster is a feature of one classifier.
    target : {"place", "zone"}, default "place"
        Whether to predict places with their coordinates, or only zones.
    """
    classifiers: dict[str, Callable[[Survey, Clusters], Fitted]] = {
        "c45": _classify_by_c45,
        "naive-bayes": naive_bayes.classify,
        "mlp": partial(mlp.classify, seed=seed),
    }
    check_choice("classifier", classifier, classifiers)
    check_choice("target", target, ("place", "zone"))
    if aps is not None:
        check_count("aps", aps, most=MAX_APS)
    if clusters is not None:
        check_count("clusters", clusters, most=_MAX_CLUSTERS)
    survey = for_target(survey, target)
    cascade = _Cascade(classifiers[classifier], per_cluster, seed)

    curves = _validate(cascade, survey, aps, clusters) if None in (aps, clusters) else {}
    best = ranked_columns(survey)[0][: aps or _best_count(curves.get("aps"))]
    distinct = _distinct_scans(_keep_readings_of(survey, best))
    if clusters is not None and clusters > distinct:
        raise UnsuitableError(
            f"{clusters} clusters are more than the survey's {distinct} different scans; "
            "ask for fewer, or leave clusters unset"
        )
    clusters = clusters or min(_best_count(curves.get("clusters")) or _DEFAULT_CLUSTERS, distinct)
    facts = {
        "aps": len(best),
        "clusters": clusters,
        "ap_ranking": rank_aps(survey)[: len(best)],
        "curves": {name: list(curve.items()) for name, curve in curves.items() if curve},
        "curve_unit": "metres" if survey.has_position.all() else "share wrong",
    }
    return Fitted(cascade.steps(survey, best, clusters), facts)


def _validate(
    cascade: _Cascade, survey: Survey, aps: int | None, clusters: int | None
) -> dict[str, Curve]:
    """Validate as the paper does: first the number of APs, then the number of clusters."""
    try:
        split = hold_out(survey, seed=cascade.seed)
    except UnsuitableError:
        return {}
    training, test = survey[split.train], survey[split.test]
    if len(training) > _MAX_VALIDATION_TRAINING_SCANS:
        shuffled = np.random.default_rng(cascade.seed).permutation(len(training))
        training = training[np.sort(shuffled[:_MAX_VALIDATION_TRAINING_SCANS])]
    order, curves = ranked_columns(training)[0], {}

    def error(aps: int | None, clusters: int) -> float:
        steps = cascade.steps(training, order[:aps], clusters)
        return round(_error(Model(assemble(steps, training, {})), test), 4)

    if aps is None:
        counts = [*(count for count in _AP_COUNTS if count < len(order)), len(order)]
        curves["aps"] = {
            count: error(count, 1) for count in with_progress(counts, "Trying counts of APs")
        }
        aps = _best_count(curves["aps"])
    if clusters is None:
        distinct = _distinct_scans(_keep_readings_of(training, order[:aps]))
        counts = [count for count in _CLUSTER_COUNTS if count <= distinct]
        curves["clusters"] = {
            n: error(aps, n) for n in with_progress(counts, "Trying counts of clusters")
        }
    return curves


def _best_count(curve: Curve | None) -> int | None:
    """Return the smallest count that has the lowest error."""
    return min(curve, key=curve.__getitem__) if curve else None


def _error(model: Model, test: Survey) -> float:
    """Return the mean error in metres or, if a scan lacks coordinates, the label error rate."""
    fixes = model.locate_many(test)
    if fixes.position is not None and test.has_position.all():
        return float(position_errors(test, fixes.position).mean())
    wrong = np.zeros(len(test), bool)
    for name in ("zone", "floor", "building"):
        if (truth := getattr(test, name)) is not None:
            wrong |= (getattr(fixes, name) != truth) & ~is_missing(truth)
    return float(wrong.mean())


def _keep_readings_of(survey: Survey, aps: Indices) -> Survey:
    """Drop the readings of all other APs, but keep their columns. Drop empty scans too."""
    new_column = np.full(len(survey.aps), -1)
    new_column[aps] = aps
    readings = survey.readings.renumber(new_column, len(survey.aps))
    return survey.replace(rss=readings)[readings.lengths > 0]


def _distinct_scans(survey: Survey) -> int:
    """Count the distinct scans, but stop at the maximum number of clusters."""
    seen = set()
    for index in range(len(survey)):
        seen.add(tuple(survey.scan(index).items()))
        if len(seen) == _MAX_CLUSTERS:
            break
    return len(seen)


def _cluster(survey: Survey, best: Indices, count: int, seed: int) -> Clusters:
    """Cluster on the best APs. Other APs add equally to all distances, so they change nothing."""
    features = Features(len(survey.aps), [_LEVELS])
    new_column = np.full(len(survey.aps), -1)
    new_column[best] = np.arange(len(best))
    levels = features_of(survey, features).renumber(new_column, len(best)).to_dense(0)
    with threadpool_limits(1):  # threads sum in no fixed order, and would change the model
        centres = KMeans(count, n_init=1, random_state=seed).fit(levels).cluster_centers_
    rows, columns = np.nonzero(centres > 1e-3)
    shape = count, len(survey.aps)
    references = SparseRows.from_cells(rows, best[columns], centres[rows, columns], shape)
    return Clusters((features, DistanceMap(references, "euclidean", TopK(None))), count)


def _classify_by_c45(survey: Survey, clusters: Clusters) -> Fitted:
    return fit_voting_trees(survey, C45Classifier, "centre-of-mass", "numeric", clusters)
