"""Cooper and Herskovits' K2 search for the parents of each feature of a Bayesian classifier."""

import math
from typing import NamedTuple

import numpy as np

from fastloc.base.arrays import Doubles, Indices, Ints
from fastloc.base.jit import kernel, subkernel

PSEUDO_COUNT = 0.5


class BinnedColumns(NamedTuple):
    """A sparse table of bins, stored by feature. It lists only the cells outside bin 0."""

    starts: Indices  # (features + 1,)
    rows: Ints  # (cells,)
    bins: Indices  # (cells,)
    sizes: Indices  # (features,) the count of bins
    height: int

    def column(self, feature: int) -> Indices:
        """Return one feature's bins, of shape (n_samples,)."""
        cells = slice(*self.starts[feature : feature + 2])
        bins = np.zeros(self.height, np.int64)
        bins[self.rows[cells]] = self.bins[cells]
        return bins


def find_parents(
    table: BinnedColumns,
    feature: int,
    classes: Indices,
    weights: Doubles,
    limit: int,
    max_rows: int,
) -> list[int]:
    """Greedily choose up to `limit` earlier features that most increase the likelihood.

    The class is always a parent as well. The number of combinations of the feature's bins with
    its parents' bins is at most `max_rows`.
    """
    child, size = table.column(feature), table.sizes[feature]
    parents: list[int] = []
    groups, n_rows = classes, size
    while len(parents) < limit:
        allowed = (table.sizes[:feature] > 1) & (table.sizes[:feature] * n_rows <= max_rows)
        allowed[parents] = False
        if not allowed.any():
            break
        if parents:
            split = groups * table.sizes[parents[-1]] + table.column(parents[-1])
            groups = np.unique(split, return_inverse=True)[1]
        counts = np.bincount(groups * size + child, weights, (groups.max() + 1) * size)
        candidates = np.flatnonzero(allowed)
        by_group = counts.astype(np.float64, copy=False).reshape(-1, size)
        gains = _gains(table, candidates, child, groups, weights, by_group)
        if gains.max() <= 1e-9:
            break
        parents.append(int(candidates[gains.argmax()]))
        n_rows *= table.sizes[parents[-1]]
    return parents


@kernel
def _gains(
    table: BinnedColumns,
    candidates: Indices,
    child: Indices,
    groups: Indices,
    weights: Doubles,
    counts: Doubles,
) -> Doubles:
    """Return the gain in log-likelihood from adding each candidate as a parent.

    A group is the samples with the same class and parent bins, and `counts` has the shape
    (n_groups, n_child_bins). Samples in a candidate's bin 0 stay in their group, so the loop
    visits only the others.
    """
    n_groups, size = counts.shape
    before = np.empty(n_groups)
    for group in range(n_groups):
        before[group] = _log_likelihood(counts[group])
    moved = np.zeros((n_groups, table.sizes.max(), size))
    is_touched, touched = np.zeros(n_groups, np.bool_), np.empty(n_groups, np.int64)
    stayed = np.empty(size)
    gains = np.zeros(len(candidates))
    for at, parent in enumerate(candidates):
        n_touched = 0
        for cell in range(table.starts[parent], table.starts[parent + 1]):
            row = table.rows[cell]
            group = groups[row]
            moved[group, table.bins[cell], child[row]] += weights[row]
            if not is_touched[group]:
                is_touched[group] = True
                touched[n_touched] = group
                n_touched += 1
        for group in touched[:n_touched]:
            for value in range(size):
                stayed[value] = counts[group, value]
            for parent_bin in range(1, table.sizes[parent]):
                part = moved[group, parent_bin]
                gains[at] += _log_likelihood(part)
                for value in range(size):
                    stayed[value] -= part[value]
                    part[value] = 0
            gains[at] += _log_likelihood(stayed) - before[group]
            is_touched[group] = False
    return gains


@subkernel
def _log_likelihood(counts: Doubles) -> float:
    """The marginal log-likelihood of these counts under a symmetric Dirichlet prior."""
    total = score = 0.0
    for count in counts:
        if count > 1e-12:
            total += count
            score += math.lgamma(count + PSEUDO_COUNT) - math.lgamma(PSEUDO_COUNT)
    if total == 0:
        return 0.0
    prior = PSEUDO_COUNT * len(counts)
    return score + math.lgamma(prior) - math.lgamma(total + prior)
