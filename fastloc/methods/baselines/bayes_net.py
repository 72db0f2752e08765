"""A Bayesian network over discretised levels, alone, bagged or boosted."""

from functools import partial

from fastloc.base.checks import check_choice, check_count, check_integer
from fastloc.compiler.steps import Decide, Features, LevelFeatures, ProbabilityTables, TopK
from fastloc.learn.bagging import MajorityBaggingClassifier
from fastloc.learn.bayes import BayesNet, BayesNetClassifier, fit_bayes_net
from fastloc.learn.boosting import AdaBoostM1Classifier
from fastloc.methods.fitting import Fitted, features_of
from fastloc.methods.targets import Learner, for_target, labels_then_coordinates
from fastloc.survey.survey import Survey


def fit(
    survey: Survey,
    *,
    seed: int,
    parents: int = 1,
    ensemble: str | None = None,
    members: int = 10,
    target: str = "place",
) -> Fitted:
    """Fit a network, or an ensemble of networks.

    Parameters
    ----------
    parents : int, default 1
        How many other APs each AP's level may depend on, besides the place.
    ensemble : {None, "bagged", "boosted"}, default None
        The kind of ensemble, or None for one network.
    members : int, default 10
        The number of networks in an ensemble.
    target : {"place", "zone"}, default "place"
        Whether to predict places with their coordinates, or only zones.
    """
    check_integer("parents", parents, 0, 8)
    check_count("members", members, most=1000)
    check_choice("ensemble", ensemble, (None, "bagged", "boosted"))
    classify = partial(_classify, seed=seed, parents=parents, ensemble=ensemble, members=members)
    return fit_for(target, survey, classify)


def fit_for(target: str, survey: Survey, classify: Learner) -> Fitted:
    """Train for `target`. Zones get their own network, as they have more scans per class."""
    check_choice("target", target, ("place", "zone"))
    if target == "place" and survey.zone is not None:
        return labels_then_coordinates(survey, classify, classify)
    return classify(for_target(survey, target))


def _classify(
    survey: Survey, seed: int, parents: int, ensemble: str | None, members: int
) -> Fitted:
    features = Features(len(survey.aps), [LevelFeatures()])
    table, facts = features_of(survey, features), {}
    if ensemble is None:
        voters = [(fit_bayes_net(table, survey.place_index, max_parents=parents), 1.0)]
    else:
        learner = BayesNetClassifier(parents)
        fitted = (
            AdaBoostM1Classifier(learner, members)
            if ensemble == "boosted"
            else MajorityBaggingClassifier(learner, members, random_state=seed)
        ).fit(table.to_dense(), survey.place_index)
        nets = (member.net_ for member in fitted.estimators_)
        voters = list(zip(nets, fitted.estimator_weights_, strict=True))
        if ensemble == "boosted":
            facts["stop_reason"] = fitted.stop_reason_
    tables = [tables_of(net, survey, vote) for net, vote in voters]
    counts = {"members": len(voters), "arcs": sum(net.n_arcs for net, _ in voters)}
    return Fitted([features, *tables, Decide("plurality")], {**counts, **facts})


def tables_of(net: BayesNet, survey: Survey, vote: float = 1.0) -> ProbabilityTables:
    """Return the step that evaluates `net`, and adds `vote` to its best place."""
    return ProbabilityTables(
        net.thresholds, net.prior, net.factors, TopK(survey.places, weight=vote)
    )
