"""Fit the three members, and join them in a shortlist step."""

from typing import NamedTuple

from fastloc.compiler.steps import ByteNet, Shortlist
from fastloc.compiler.writer import Step
from fastloc.methods.auto.maps import fit_fingerprints, fit_mean_map
from fastloc.methods.auto.net import fit_net, untrained_net
from fastloc.methods.auto.settings import Settings
from fastloc.methods.auto.site import Site
from fastloc.methods.fitting import Fitted
from fastloc.survey.survey import Survey


class Shape(NamedTuple):
    """The limits that decide a model's size and speed."""

    units: int
    cells: int
    fingerprints: int
    aps: int
    by_heading: bool  # whether there is a mean map for each heading
    max_regions: int


class Ensemble:
    """The members for one survey. The maps are quick to fit, and the net waits until `fit`."""

    def __init__(self, survey: Survey, shape: Shape, settings: Settings) -> None:
        self._shape, self._settings = shape, settings
        self._site = Site.of(survey, shape.cells, shape.aps, settings)
        self._mean_map = fit_mean_map(self._site, shape.by_heading, settings)
        self._fingerprints = fit_fingerprints(self._site, shape.fingerprints, settings)

    def fit(self, seed: int) -> Fitted:
        """Train the net, and return the steps with a description of each member."""
        net = fit_net(self._site, self._shape.units, self._settings, seed)
        members = [
            f"net of {self._shape.units} units",
            f"mean map of {len(self._site.cells):,} cells" + " by heading" * self._shape.by_heading,
        ]
        if count := self._fingerprints.features.height:
            members.append(f"nearest of {count:,} fingerprints")
        return Fitted(self._steps(net), {"chose": members})

    def untrained_steps(self) -> list[Step]:
        """Return steps that have the size of the fitted ones."""
        return self._steps(untrained_net(self._site, self._shape.units))

    def _steps(self, net: ByteNet) -> list[Step]:
        shortlist = Shortlist(
            self._site.cells.places,
            self._site.aps,
            net,
            self._mean_map,
            self._fingerprints,
            self._shape.max_regions,
            self._settings.weight_ratio,
            self._settings.smoothing,
        )
        return [self._site.features, shortlist]
