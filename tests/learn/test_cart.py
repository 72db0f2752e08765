import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeRegressor

from fastloc.base.arrays import SparseRows
from fastloc.learn import cart
from fastloc.trees import kernel


def noisy_plane(seed, rows=200):
    rng = np.random.default_rng(seed)
    table = rng.uniform(1, 9, (rows, 4)).astype(np.float32)
    values = table[:, :2] + rng.normal(size=(rows, 2))
    table[table < 2] = np.nan
    return table, values


def test_a_plain_tree_is_scikit_learns():
    (table, values), (unseen, _) = noisy_plane(0), noisy_plane(1)
    ours = cart.fit_regression_tree(SparseRows.from_dense(table), values).ensemble
    peer = DecisionTreeRegressor(random_state=0).fit(np.nan_to_num(table, nan=-1), values)
    assert np.allclose(kernel.predict(ours, unseen), peer.predict(np.nan_to_num(unseen, nan=-1)))


@given(st.integers(0, 10_000), st.floats(0.1, 1000))
def test_pruning_is_cost_complexity_pruning(seed, price):
    table, values = noisy_plane(seed)
    rows = np.nan_to_num(table)
    full, peer = (
        DecisionTreeRegressor(random_state=0, ccp_alpha=alpha).fit(rows, values)
        for alpha in (0, price / len(rows))
    )
    stops = cart._pruned_leaves(full.tree_, cart._prune(full.tree_, np.array([price]))[:, 0])
    assert np.allclose(full.tree_.value[stops[full.apply(rows)], :, 0], peer.predict(rows))


def test_a_pruned_tree_is_smaller_and_better_and_names_a_row_of_each_leaf():
    (table, values), (unseen, truth) = noisy_plane(0, 1000), noisy_plane(1, 1000)
    plain, pruned = (
        cart.fit_regression_tree(SparseRows.from_dense(table), values, held_out)
        for held_out in (None, np.arange(1000) < 200)
    )
    errors = [np.abs(kernel.predict(t.ensemble, unseen) - truth).mean() for t in (plain, pruned)]
    assert pruned.ensemble.n_nodes < plain.ensemble.n_nodes / 5
    assert errors[1] < 0.9 * errors[0]
    leaves = kernel.leaf_values(pruned.ensemble, table[pruned.representatives])[0]
    assert leaves.tolist() == list(range(len(pruned.ensemble.values)))


@pytest.mark.parametrize("coordinates", [None, np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]])])
def test_a_forest_is_repeatable_and_as_accurate_as_scikit_learns(coordinates):
    (table, values), (unseen, truth) = noisy_plane(0, 600), noisy_plane(1, 2000)
    classes, expected = ((points > 5) @ [2, 1] for points in (values, truth))
    rows = SparseRows.from_dense(table)
    first, second = (
        kernel.predict(
            cart.fit_random_forest(rows, classes, trees=30, coordinates=coordinates), unseen
        )
        for _ in range(2)
    )
    peer = RandomForestClassifier(30, random_state=0).fit(table, classes)
    assert (first == second).all()
    assert (first == expected).mean() > peer.score(unseen, expected) - 0.02
