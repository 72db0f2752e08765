import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

from fastloc import InputError
from fastloc.base import progress
from fastloc.learn.bagging import BaggedC45Classifier, MajorityBaggingClassifier
from fastloc.learn.boosting import AdaBoostM1Classifier, BoostedC45Classifier
from fastloc.learn.c45 import C45Classifier
from fastloc.trees.kernel import predict

X, CODES = make_classification(300, 6, n_informative=4, n_classes=3, flip_y=0.2, random_state=0)
Y = np.array(["attic", "hall", "porch"])[CODES]
CART = DecisionTreeClassifier(max_depth=3, random_state=0)


@pytest.mark.parametrize("learner", [C45Classifier(min_samples_leaf=5), CART])
def test_boosting_equals_the_textbook_loop(learner):
    weights = np.arange(len(Y)) % 3.0
    model = AdaBoostM1Classifier(learner, 5).fit(X, Y, weights)
    assert (len(model.estimators_), model.stop_reason_) == (5, "all rounds done")
    for member, vote in zip(model.estimators_, model.estimator_weights_, strict=True):
        answers = learner.fit(X, Y, sample_weight=weights).predict(X)
        assert np.array_equal(member.predict(X), answers)
        error = weights[answers != Y].sum() / weights.sum()
        assert vote == pytest.approx(np.log((1 - error) / error))
        weights = weights / np.where(answers != Y, 2 * error, 2 * (1 - error))


@pytest.mark.parametrize(
    ("y", "reason"),
    [
        (X[:, 0] > 0, "no training error"),
        (np.zeros(len(X)), "no training error"),
        (np.arange(len(X)) % 200, "error of one half or more"),
    ],
)
def test_boosting_that_stops_at_once_keeps_its_first_tree(y, reason):
    model = BoostedC45Classifier().fit(X, y)
    assert (len(model.estimators_), model.stop_reason_) == (1, reason)
    assert np.array_equal(model.predict_proba(X), C45Classifier().fit(X, y).predict_proba(X))


def test_five_hundred_rounds_stay_finite():
    model = BoostedC45Classifier(500).fit(X, Y)
    assert len(model.estimators_) == 500
    assert np.all(model.estimator_weights_ > 0)
    np.testing.assert_allclose(model.predict_proba(X).sum(axis=1), 1)


@pytest.mark.parametrize("model", [BaggedC45Classifier(4), MajorityBaggingClassifier(CART, 4)])
def test_bagging_takes_the_majority_and_ties_go_to_the_lowest_class(model):
    model.fit(X, Y)
    counts = sum(member.predict(X)[:, None] == model.classes_ for member in model.estimators_)
    assert np.any((counts == 2).sum(axis=1) == 2)
    assert np.array_equal(model.predict(X), model.classes_[counts.argmax(axis=1)])
    assert np.array_equal(model.predict_proba(X), counts / 4)


def test_a_bag_has_as_many_draws_as_rows_and_follows_the_seed():
    def roots(seed):
        model = MajorityBaggingClassifier(CART, 20, random_state=seed).fit(X, Y)
        trees = [member.tree_ for member in model.estimators_]
        return np.array([(t.weighted_n_node_samples[0], t.n_node_samples[0]) for t in trees]).T

    draws, distinct = roots(0)
    assert np.all(draws == len(X))
    assert distinct.mean() / len(X) == pytest.approx(1 - 1 / np.e, abs=0.02)
    assert np.array_equal(roots(0)[1], distinct)
    assert not np.array_equal(roots(1)[1], distinct)


@pytest.mark.parametrize("model", [BoostedC45Classifier(3), BaggedC45Classifier(3)])
def test_rounds_are_reported_and_the_ensemble_holds_every_tree(model):
    reports = []
    token = progress.progress_callback.set(lambda task, done, total: reports.append((done, total)))
    model.fit(X, Y)
    progress.progress_callback.reset(token)
    assert reports == [(done, 3) for done in range(4)]
    assert len(model.ensemble_.trees) == 3
    assert np.array_equal(
        predict(model.ensemble_, X), model.classes_[model.predict_proba(X).argmax(1)]
    )


@pytest.mark.parametrize("committee", [AdaBoostM1Classifier, MajorityBaggingClassifier])
def test_bad_settings_are_refused(committee):
    with pytest.raises(InputError, match="sample_weight"):
        committee(KNeighborsClassifier()).fit(X, Y)
    with pytest.raises(InputError, match="n_estimators"):
        committee(CART, 0).fit(X, Y)
