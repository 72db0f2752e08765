"""A multi-layer perceptron, for coordinates or for classes."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from fastloc.base.checks import check_choice, check_count
from fastloc.base.errors import InputError
from fastloc.compiler.steps import (
    ClassifierNet,
    CoordinateNet,
    Decide,
    DenseLayer,
    Features,
    LevelFeatures,
    TopK,
)
from fastloc.learn.mlp import Perceptron, fit_perceptron
from fastloc.methods.fitting import (
    NO_CLUSTERS,
    Clusters,
    Fitted,
    features_of,
)
from fastloc.methods.targets import Learner, for_target, labels_then_coordinates, validation_mask
from fastloc.survey.survey import Survey

LEVELS = LevelFeatures(origin=-105.0, minimum=0.0, scale=1 / 32)
_HIDDEN, _EPOCHS = (20,), 300
_MAX_LAYERS, _MAX_UNITS = 8, 2048


def fit(
    survey: Survey,
    *,
    seed: int,
    hidden: int | Sequence[int] | str = _HIDDEN,
    epochs: int = _EPOCHS,
    target: str = "coordinates",
) -> Fitted:
    """Train one or two perceptrons.

    Parameters
    ----------
    hidden : int, sequence of int or str, default (20,)
        The width of each sigmoid layer. Text such as "64,32" also works.
    epochs : int, default 300
        The maximum number of epochs.
    target : {"coordinates", "place", "zone"}, default "coordinates"
        "coordinates" trains a regressor, and a separate classifier for any zone, floor and
        building. The other two train one classifier.
    """
    check_count("epochs", epochs, most=100_000)
    check_choice("target", target, ("coordinates", "place", "zone"))
    training: dict[str, Any] = {"seed": seed, "hidden": _widths(hidden), "epochs": epochs}
    by_classes: Learner = partial(classify, **training)
    by_coordinates: Learner = partial(_regress, **training)
    if target == "coordinates":
        return labels_then_coordinates(survey, by_classes, by_coordinates)
    return by_classes(for_target(survey, target))


def classify(
    survey: Survey,
    clusters: Clusters = NO_CLUSTERS,
    *,
    seed: int,
    hidden: Sequence[int] = _HIDDEN,
    epochs: int = _EPOCHS,
) -> Fitted:
    """Fit a classifier of the survey's places, with the cluster as a feature if there is one."""
    features = Features(len(survey.aps), [LEVELS, *clusters.rules(one_hot=True)])
    table = features_of(survey, features, after=clusters.steps)
    held_out = validation_mask(survey, seed, whole_points=False)
    net = fit_perceptron(
        table, survey.place_index, held_out, hidden=hidden, epochs=epochs, seed=seed
    )
    scores = ClassifierNet([*_sigmoids(net), DenseLayer(*net.layers[-1])], TopK(survey.places))
    return Fitted([*clusters.steps, features, scores, Decide()], {"epochs": net.epochs})


def _regress(survey: Survey, seed: int, hidden: Sequence[int], epochs: int) -> Fitted:
    assert survey.position is not None
    features, frame = Features(len(survey.aps), [LEVELS]), survey.frame
    table, metres = features_of(survey, features), frame.to_metres(survey.position)
    held_out = validation_mask(survey, seed, whole_points=True)
    net = fit_perceptron(table, metres, held_out, hidden=hidden, epochs=epochs, seed=seed)
    weights, bias = net.layers[-1]
    readout = DenseLayer(weights / frame.metres_per_unit, frame.from_metres(bias))
    steps = features, CoordinateNet([*_sigmoids(net), readout]), Decide()
    return Fitted(steps, {"epochs": net.epochs})


def _sigmoids(net: Perceptron) -> list[DenseLayer]:
    return [DenseLayer(weights, bias, "sigmoid") for weights, bias in net.layers[:-1]]


def _widths(hidden: object) -> list[int]:
    listed = hidden.split(",") if isinstance(hidden, str) else np.array(hidden, object).flat
    texts = [str(width).strip() for width in listed]
    widths = [int(text) if text.isdecimal() else 0 for text in texts]
    if not (0 < len(widths) <= _MAX_LAYERS and 0 < min(widths) <= max(widths) <= _MAX_UNITS):
        raise InputError(
            f"hidden is {hidden!r}; give up to {_MAX_LAYERS} widths "
            f"from 1 to {_MAX_UNITS}, such as 20 or 64,32"
        )
    return widths
