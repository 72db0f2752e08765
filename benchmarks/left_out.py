"""Choose `auto`'s constants without a site, and then measure the error on that site."""

from dataclasses import asdict, replace
from functools import cache
from itertools import product

import numpy as np

import fastloc
from benchmarks.accuracy import conditions_of, relative_errors, tuned_errors
from benchmarks.sites import SITES, read_site
from fastloc.compiler.image import assemble
from fastloc.methods.auto.ensemble import Ensemble
from fastloc.methods.auto.net import fit_net
from fastloc.methods.auto.plan import choose_shape
from fastloc.methods.auto.settings import MIXTURE, Settings

FACTORS, LEAST_GAIN = (1 / 1.5, 1.5), 0.0005
# Changing one of the other settings would need a new net.
CONSTANTS = *asdict(MIXTURE), "rarest_in_map", "rarest_in_fingerprint", "enough_aps", "margin"
IMPORTANCE = {"ratio": 0.65, "ratio_aps_lost": 0.25, "ratio_weaker": 0.1}
TEST_SCANS = 1500


def scaled(factors):
    """Return the settings, with each named constant multiplied by its factor."""
    mixture, settings = asdict(MIXTURE), {}
    for name, factor in factors.items():
        if name in mixture:
            mixture[name] *= factor
        else:
            settings[name] = getattr(Settings, name) * factor
    return Settings(mixture=replace(MIXTURE, **mixture), **settings)


class Site:
    """A site with its net, ready to be scored with other constants."""

    def __init__(self, name):
        survey, test = read_site(name)
        self.survey = survey[survey.has_position & (survey.readings.lengths > 0)]
        self.tests = conditions_of(test[:: len(test) // TEST_SCANS + 1])
        self.tuned = tuned_errors(self.survey, self.tests)
        self.shape = choose_shape(self.survey, None, None, Settings(), lambda _: 0)
        self.ensemble = Ensemble(self.survey, self.shape, Settings())
        self.net = fit_net(self.ensemble.site, self.shape.units, 1.0, Settings(), seed=0)
        self.loss = cache(self._loss)

    def ratios(self, factors):
        steps = Ensemble(self.survey, self.shape, scaled(factors)).steps(self.net)
        model = fastloc.Model(assemble(steps, self.survey, {}))
        return relative_errors(model, self.tests, self.tuned)

    def _loss(self, factors):
        ratios = self.ratios(dict(factors))
        return sum(weight * np.log(ratios[column]) for column, weight in IMPORTANCE.items())


def choose(sites):
    """Change one constant at a time, the most promising first, if that lowers the sites' loss."""

    def loss(changes):
        return np.mean([site.loss(frozenset(changes.items())) for site in sites])

    chosen = {}
    for name, factor in sorted(product(CONSTANTS, FACTORS), key=lambda pair: loss(dict([pair]))):
        promising = name not in chosen and loss({name: factor}) < loss({}) - LEAST_GAIN
        if promising and loss(chosen | {name: factor}) < loss(chosen) - LEAST_GAIN:
            chosen[name] = factor
    return chosen


def errors():
    sites = {name: Site(name) for name in SITES}
    for name, site in sites.items():
        factors = choose([other for other in sites.values() if other is not site])
        changes = " ".join(f"{each}*{factor:.2g}" for each, factor in factors.items())
        yield {"site": name, **site.ratios(factors), "changed": changes}
