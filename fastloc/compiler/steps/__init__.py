"""The steps that a method returns. Each writes the record that one step of the runtime reads.

A model runs its steps in order. `Features` builds an input. An engine (a forest, a map, a table or
a net) scores that input and proposes weighted candidates. `Decide` combines them into the fix.
"""

from fastloc.compiler.steps.byte_net import ByteNet
from fastloc.compiler.steps.calibration import Calibration, LogLinear, Term
from fastloc.compiler.steps.decide import Decide
from fastloc.compiler.steps.features import (
    CENTROID_AXES,
    SECTORS,
    CentroidFeatures,
    ClassFeatures,
    FeatureRule,
    Features,
    HeadingFeatures,
    LevelFeatures,
)
from fastloc.compiler.steps.forest import Forest
from fastloc.compiler.steps.maps import DistanceMap, GaussianMap, Metric
from fastloc.compiler.steps.net import ClassifierNet, CoordinateNet, DenseLayer
from fastloc.compiler.steps.novelty import Novelty
from fastloc.compiler.steps.place_list import PlaceList
from fastloc.compiler.steps.route import Route
from fastloc.compiler.steps.shortlist import Fingerprints, MeanMap, Mixture, Shortlist
from fastloc.compiler.steps.table import ProbabilityTables
from fastloc.compiler.steps.top_k import TopK, Weighting
from fastloc.compiler.steps.tree_sum import SumOfTrees

__all__ = [
    "CENTROID_AXES",
    "SECTORS",
    "ByteNet",
    "Calibration",
    "CentroidFeatures",
    "ClassFeatures",
    "ClassifierNet",
    "CoordinateNet",
    "Decide",
    "DenseLayer",
    "DistanceMap",
    "FeatureRule",
    "Features",
    "Fingerprints",
    "Forest",
    "GaussianMap",
    "HeadingFeatures",
    "LevelFeatures",
    "LogLinear",
    "MeanMap",
    "Metric",
    "Mixture",
    "Novelty",
    "PlaceList",
    "ProbabilityTables",
    "Route",
    "Shortlist",
    "SumOfTrees",
    "Term",
    "TopK",
    "Weighting",
]
