"""Choose a few APs that together locate best, for `train(best_aps=...)`.

Ranking each AP alone picks many near copies from the busiest part of a site. Instead, this keeps a
list of mistakes that a model could make: confusing two places, or hearing nothing at one. Each AP
prevents each mistake with some probability. It greedily adds the AP that removes most of the
remaining cost. That objective is submodular, so the greedy choice is close to the best one.
"""

import numpy as np
from scipy.sparse import csr_array, vstack
from scipy.spatial import KDTree

from fastloc.base.arrays import Doubles, Indices
from fastloc.survey.places import group_rows
from fastloc.survey.survey import Survey

_SAMPLED_SCANS, _SAMPLED_PAIRS = 2000, 8000
_NEIGHBOURS = 5  # scans that give a place's mean and variance
_SILENT_DBM = -105.0
_CLEAR_DIFFERENCE_DB = 20.0
_MAX_SEPARATION = 0.5  # one AP never settles a pair, as it may be missing from a scan
_CHANCE_HEARD_AGAIN = 0.9
_FLOOR_METRES, _BUILDING_METRES = 5.0, 50.0
_FAR_METRES = 1e7  # keeps the scans of a place without coordinates apart from all others


def choose_aps(survey: Survey, count: int) -> list[str]:
    """Return the names of up to `count` APs, most useful first. Every scan must have a label."""
    random = np.random.default_rng(0)
    starts, columns, levels, width = survey.readings
    strengths = (levels.astype(float) - _SILENT_DBM).clip(min=1)
    strength = csr_array((strengths, columns, starts), (len(survey), width))
    points, rows = _points(survey), random.permutation(len(survey))[:_SAMPLED_SCANS]
    first, second = random.integers(len(rows), size=(2, _SAMPLED_PAIRS))

    mean, variance = _local_statistics(strength, points, rows)
    separation = (mean[first] - mean[second]).power(2).tocoo()
    noise = (
        (variance[first] + variance[second])[separation.row, separation.col]
        if separation.nnz
        else 0
    )
    signal_to_noise = separation.data / (_CLEAR_DIFFERENCE_DB**2 + 2 * noise)
    separation.data = _MAX_SEPARATION * -np.expm1(-signal_to_noise)
    prevented = vstack([separation, _CHANCE_HEARD_AGAIN * strength[rows].sign()]).tocsc()

    # The confusions have a total cost of 1, and so do the silences.
    confusions = _confusion_costs(survey, points, rows[first], rows[second])
    cost = np.concatenate([confusions, np.full(len(rows), 1 / len(rows))])
    times_heard, chosen = np.bincount(columns, minlength=width), list[int]()
    for _ in range(min(count, width)):
        gain = cost @ prevented
        gain[chosen] = -1
        chosen.append(best := int(np.lexsort((-times_heard, -gain))[0]))
        cells = slice(*prevented.indptr[best : best + 2])
        cost[prevented.indices[cells]] *= 1 - prevented.data[cells]
    return [survey.aps[ap] for ap in chosen]


def _points(survey: Survey) -> Doubles:
    """Give each scan coordinates in metres that also separate floors and buildings."""
    position = np.zeros((len(survey), 0))
    if survey.position is not None:
        position = survey.frame.to_metres(survey.position)
    floor = np.zeros(len(survey)) if survey.floor is None else survey.floor
    building = group_rows(survey.building, size=len(survey))
    apart = np.where(survey.has_position, 0, _FAR_METRES * (1 + survey.place_index))
    labels = _FLOOR_METRES * floor, _BUILDING_METRES * building, apart
    points: Doubles = np.nan_to_num(np.column_stack([position, *labels]))
    return points


def _local_statistics(
    strength: csr_array, points: Doubles, rows: Indices
) -> tuple[csr_array, csr_array]:
    """Return each AP's mean and variance over the scans that are nearest to each of `rows`."""
    distances, neighbours = KDTree(points).query(points[rows], range(1, _NEIGHBOURS + 1))
    row, rank = np.nonzero(distances < _FAR_METRES / 2)
    weights = 1 / np.bincount(row)[row]
    average = csr_array((weights, (row, neighbours[row, rank])), (len(rows), len(points)))
    mean = average @ strength
    return mean, average @ strength.power(2) - mean.power(2)


def _confusion_costs(survey: Survey, points: Doubles, first: Indices, second: Indices) -> Doubles:
    """A confusion costs its distance. One with a place that has no coordinates costs the mean."""
    distances = np.linalg.norm(points[first] - points[second], axis=1)
    located = survey.has_position[first] & survey.has_position[second]
    typical = distances[located].mean() if distances[located].any() else 1.0
    costs: Doubles = np.where(located, distances, typical * (distances > 0))
    return costs / (costs.sum() or 1)
