"""Naive Bayes over discretised levels: a Bayesian network in which no AP depends on another."""

from fastloc.compiler.steps import Decide, Features, LevelFeatures
from fastloc.learn.bayes import fit_bayes_net
from fastloc.methods.baselines.bayes_net import fit_for, tables_of
from fastloc.methods.fitting import NO_CLUSTERS, Clusters, Fitted, features_of
from fastloc.survey.survey import Survey


def fit(survey: Survey, *, target: str = "place") -> Fitted:
    """Fit a classifier of places, or of zones only if `target` is "zone"."""
    return fit_for(target, survey, classify)


def classify(survey: Survey, clusters: Clusters = NO_CLUSTERS) -> Fitted:
    """Fit a classifier of the survey's places, with the cluster as a feature if there is one."""
    features = Features(len(survey.aps), [LevelFeatures(), *clusters.rules()])
    table = features_of(survey, features, after=clusters.steps)
    nominal = range(features.aps, features.width)
    net = fit_bayes_net(table, survey.place_index, max_parents=0, nominal=nominal)
    return Fitted([*clusters.steps, features, tables_of(net, survey), Decide()])
