import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import gammaln, softmax
from sklearn.naive_bayes import CategoricalNB

from fastloc import UnsuitableError
from fastloc.base.arrays import SparseRows
from fastloc.learn import bayes
from fastloc.learn.bayes import fit_bayes_net


def related_features(seed, rows=400):
    """Five features of three values, some of which copy an earlier one now and then."""
    rng = np.random.default_rng(seed)
    classes = rng.integers(3, size=rows)
    table = np.where(rng.random((rows, 5)) < 0.3, classes[:, None], rng.integers(3, size=(rows, 5)))
    for feature in range(1, 5):
        copied = rng.random(rows) < rng.uniform(0, 0.7)
        table[copied, feature] = table[copied, rng.integers(feature)]
    return table, classes, rng.uniform(0.5, 2, rows)


def sparse(table):
    return SparseRows.from_dense(table.astype(float))


def textbook_k2(table, classes, weights, feature, limit):
    def score(parents):
        groups = np.c_[classes, table[:, parents]] @ 3 ** np.arange(len(parents) + 1)
        counts = np.zeros((groups.max() + 1, 3))
        np.add.at(counts, (groups, table[:, feature]), weights)
        cells = gammaln(counts + 0.5) - gammaln(0.5)
        return cells.sum() + (gammaln(1.5) - gammaln(counts.sum(axis=1) + 1.5)).sum()

    parents = []
    for _ in range(limit):
        larger = [[*parents, other] for other in range(feature) if other not in parents]
        parents = max([parents, *larger], key=score)
    return parents


@given(st.integers(0, 10_000))
def test_the_search_finds_the_textbooks_parents(seed):
    table, classes, weights = related_features(seed)
    net = fit_bayes_net(sparse(table), classes, weights, max_parents=2, nominal=range(5))
    expected = [(at, *textbook_k2(table, classes, weights, at, 2)) for at in range(5)]
    assert [factor.features for factor in net.factors] == expected


def test_without_parents_it_is_naive_bayes():
    table, classes, weights = related_features(0, rows=5000)
    net = fit_bayes_net(sparse(table), classes, weights, max_parents=0, nominal=range(5))
    peer = CategoricalNB(alpha=1 / 3).fit(table, classes, weights)
    assert np.allclose(softmax(net.scores(sparse(table)), 1), peer.predict_proba(table), atol=1e-3)


def test_a_parent_captures_what_naive_bayes_cannot():
    table = np.random.default_rng(0).integers(2, size=(600, 2))
    classes = table[:, 0] ^ table[:, 1]
    naive, net = (fit_bayes_net(sparse(table), classes, max_parents=n) for n in (0, 1))
    assert (naive.predict(sparse(table)) == classes).mean() < 0.8
    assert (net.predict(sparse(table)) == classes).all()


def test_a_weight_is_a_count_of_copies():
    table, classes, _ = related_features(1)
    copies = np.arange(len(table)) % 3
    weighted = fit_bayes_net(sparse(table), classes, copies.astype(float))
    repeated = fit_bayes_net(sparse(table.repeat(copies, axis=0)), classes.repeat(copies))
    assert np.allclose(weighted.scores(sparse(table)), repeated.scores(sparse(table)))


def test_constant_and_absent_features_cost_nothing():
    table = sparse(np.array([[5, np.nan, np.nan], [5, np.nan, -40]]))
    net = fit_bayes_net(table, np.array([0, 1]))
    [factor] = net.factors
    assert factor.features == (2,)
    assert not factor.table[0].any()
    assert net.predict(table).tolist() == [0, 1]


def test_a_class_without_weight_is_never_answered():
    table, classes, _ = related_features(2)
    net = fit_bayes_net(sparse(table), classes, (classes != 1).astype(float))
    assert set(net.predict(sparse(table))) == {0, 2}


def test_tables_past_the_limit_are_refused(monkeypatch):
    monkeypatch.setattr(bayes, "MAX_CELLS", 10)
    table, classes, _ = related_features(0)
    with pytest.raises(UnsuitableError, match="too many"):
        fit_bayes_net(sparse(table), classes)
