"""Try other values for the limits of `fastloc.refresh`, and choose them without each site.

The seeds differ from that of the reported results, so other APs change and other scans are recent.
"""

from itertools import product
from unittest.mock import patch

import numpy as np

import fastloc
from benchmarks.sites import SITES, read_site
from benchmarks.upkeep import WING, changed_site
from fastloc.compiler.image import assemble
from fastloc.methods.auto.ensemble import Ensemble
from fastloc.methods.auto.plan import choose_shape
from fastloc.methods.auto.settings import Settings
from fastloc.methods.refresh import comparison, repairs
from fastloc.model.health import coverage
from fastloc.study.accuracy.outcomes import Outcomes
from fastloc.study.problem import data_hash

LIMITS = {
    "coverage": (coverage, "_NEEDED", (0, 0.5, 0.6, 0.7)),
    "coverage with many APs": (coverage, "_NEEDED_WITH_MANY_APS", (0.6, 0.8)),
    "share of the signal": (repairs, "_MIN_SHARE", (0, 0.01, 0.03)),
    "error ratio of a renaming": (comparison, "_LOOSE_RATIO", (1, 2, 3)),
}
SEEDS, REACHES = (1, 2), (1, 0.6, WING)
HARM_WEIGHT = 4  # a refresh that does harm is worse than one that does nothing
SCANS, EFFORT = 700, 0.35

_errors = {}


def error(survey, test):
    """The mean error of `auto`, trained briefly and not calibrated."""
    if (key := data_hash(survey, test)) not in _errors:
        survey = survey[survey.readings.lengths > 0]
        shape = choose_shape(survey, None, None, Settings(), lambda _: 0)
        steps = Ensemble(survey, shape, Settings()).fit(0, EFFORT).steps
        model = fastloc.Model(assemble(steps, survey, {}, max_bytes=0))
        _errors[key] = Outcomes.of(model, test, 1).error.mean()
    return _errors[key]


def losses(survey, recent, test):
    """For each limit and value, the log of the refreshed error over the stale one, weighted."""

    def loss():
        fresh = fastloc.refresh(survey, recent)
        if data_hash(fresh) == data_hash(survey):
            return 0
        change = np.log(error(fresh, test) / error(survey, test))
        return max(change, HARM_WEIGHT * change)

    found, as_shipped = {}, loss()
    for limit, (module, name, values) in LIMITS.items():
        for value in values:
            is_shipped = value == getattr(module, name)
            with patch.object(module, name, value):
                found[limit, value] = as_shipped if is_shipped else loss()
    return found


def site_losses(site):
    survey, later = read_site(site)
    survey, later = survey.sample(5), later[:: len(later) // SCANS + 1]
    cases = (changed_site(survey, later, *each) for each in product(SEEDS, REACHES))
    found = [losses(*case) for each in cases for case in each.values()]
    return {key: np.mean([each[key] for each in found]) for key in found[0]}


def limits():
    """Each value's loss on each site, and whether the other sites choose that value."""
    found = {site: site_losses(site) for site in SITES}
    for site, (limit, (_, _, values)) in product(SITES, LIMITS.items()):
        others = [each for name, each in found.items() if name != site]
        best = np.argmin([sum(each[limit, value] for each in others) for value in values])
        for at, value in enumerate(values):
            row = {"site": site, "limit": limit, "value": value, "loss": found[site][limit, value]}
            yield row | {"chosen_without_site": at == best}
