"""The boosted-trees paper's ten trees for Mannheim, which several benchmarks time."""

import numpy as np

import fastloc
from benchmarks.sites import read_site
from fastloc.compiler.steps import Features, HeadingFeatures, LevelFeatures
from fastloc.methods.fitting import UNHEARD_DBM, features_of

WINDOW = 10


def paper_setting():
    """The model, the same trees as a classifier, and the test windows as shuffled rows."""
    survey, test = read_site("Mannheim")
    survey, test = survey.sample(per_point=80), test.with_aps(survey.aps)
    survey = survey[survey.readings.lengths > 0]
    features = Features(len(survey.aps), [LevelFeatures(), HeadingFeatures()])
    table = np.ceil(features_of(survey, features).to_dense(UNHEARD_DBM))
    trees = fastloc.BoostedC45Classifier().fit(table, survey.place_index)
    rows = features_of(test, features, WINDOW).to_dense(UNHEARD_DBM).astype(float)
    return (
        fastloc.train(survey, "boosted-c45", augment=False),
        trees,
        test,
        np.random.default_rng(0).permutation(rows),
    )
