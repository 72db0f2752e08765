"""Fit the three members, and join them in a shortlist step."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fastloc.compiler.steps import ByteNet, Shortlist
from fastloc.compiler.writer import Step
from fastloc.methods.auto.maps import fit_fingerprints, fit_mean_map
from fastloc.methods.auto.net import fit_net, untrained_net
from fastloc.methods.auto.settings import Settings
from fastloc.methods.auto.site import Site
from fastloc.methods.fitting import Fitted
from fastloc.methods.preparation.traits import robustness, typical_aps
from fastloc.survey.survey import Survey


class Shape(NamedTuple):
    """The limits that decide a model's size and speed."""

    units: int
    cells: int
    fingerprints: int
    aps: int
    maps: int  # mean maps: none, one, or one for each heading sector and one for no heading
    max_regions: int
    is_lean: bool = False  # whether the mean map leaves out more of the rare APs


class Ensemble:
    """The members for one survey. The maps are quick to fit, and the net waits until `fit`."""

    def __init__(self, survey: Survey, shape: Shape, settings: Settings) -> None:
        self._shape, self._settings = shape, settings
        self.site = Site.of(survey, shape.cells, shape.aps, settings)
        rarest = settings.rarest_in_lean_map if shape.is_lean else settings.rarest_in_map
        self._mean_map = fit_mean_map(self.site, shape.maps, settings.reach, rarest)
        self._fingerprints = fit_fingerprints(self.site, shape.fingerprints, settings)

    def fit(self, seed: int, effort: float = 1.0) -> Fitted:
        """Train the net, and return the steps with a description of each member.

        `effort` scales the length of the training. A net without a map trains for longer.
        """
        effort *= 1 if self._shape.maps else 2
        net = fit_net(self.site, self._shape.units, effort, self._settings, seed)
        members = [f"net of {self._shape.units} units over {len(self.site.cells):,} cells"]
        if self._shape.maps:
            members.append("mean map" if self._shape.maps == 1 else "mean map for each heading")
        if count := self._fingerprints.features.height:
            members.append(f"nearest of {count:,} fingerprints")
        return Fitted(self.steps(net), {"chose": members})

    def untrained_steps(self) -> list[Step]:
        """Return steps that have the size of the fitted ones."""
        return self.steps(untrained_net(self.site, self._shape.units))

    def steps(self, net: ByteNet) -> list[Step]:
        """Return the steps of a model with this net."""
        site, settings = self.site, self._settings
        members = net, self._mean_map, self._fingerprints
        mixture = replace(
            settings.mixture,
            net_share=settings.mixture.net_share * robustness(site.survey),
            fingerprint_share=settings.mixture.fingerprint_share
            * fingerprint_weight(site.survey, settings),
            smoothing=_smoothing(site, settings.mixture.smoothing),
        )
        if not self._shape.maps:  # an empty map then repeats the net's weights
            sharpness = settings.lone_net_sharpness
            mixture = replace(mixture, net_sharpness=sharpness, plausible=0.0, prior=1.0)
        limits = self._shape.max_regions, settings.margin
        return [site.features, Shortlist(site.cells.places, site.aps, *members, mixture, *limits)]


def fingerprint_weight(survey: Survey, settings: Settings) -> float:
    """How far to trust the nearest fingerprints on this survey. It is usually 1."""
    if survey.position is None:
        return 2.0  # a mean describes a whole zone poorly
    return min(typical_aps(survey) / settings.enough_aps, 1.0) ** 4


def _smoothing(site: Site, metres: float) -> float:
    """Keep the median's grid in proportion to the cells, whatever the survey's unit is."""
    return float(np.clip(metres, site.cells.spacing / 16, site.cells.spacing * 2))
