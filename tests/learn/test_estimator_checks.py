import pytest
from sklearn.naive_bayes import GaussianNB
from sklearn.utils.estimator_checks import check_estimator

from fastloc.learn.bagging import BaggedC45Classifier, MajorityBaggingClassifier
from fastloc.learn.boosting import AdaBoostM1Classifier, BoostedC45Classifier
from fastloc.learn.c45 import C45Classifier

EXCUSED = {"check_sample_weight_equivalence_on_dense_data": "C4.5 and the bootstrap count rows"}


@pytest.mark.filterwarnings("ignore:divide by zero:RuntimeWarning:sklearn.naive_bayes")
@pytest.mark.parametrize(
    "estimator",
    [
        C45Classifier(),
        BoostedC45Classifier(3),
        BaggedC45Classifier(3),
        AdaBoostM1Classifier(GaussianNB(), 3),
        MajorityBaggingClassifier(GaussianNB(), 3),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_scikit_learn_checks_pass(estimator):
    results = check_estimator(estimator, expected_failed_checks=EXCUSED, on_skip=None, on_fail=None)
    assert not {one["check_name"]: one["exception"] for one in results if one["status"] == "failed"}
