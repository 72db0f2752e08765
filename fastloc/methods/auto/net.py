"""The net, which learns from augmented scans which region and cell they came from."""

import numpy as np
from scipy.sparse import csr_array

from fastloc.base.arrays import SparseRows
from fastloc.compiler.records import MAX_BYTE, TILE
from fastloc.compiler.steps import SECTORS, ByteNet, Features, HeadingFeatures
from fastloc.learn.network import RELU, InputMatrix, forward
from fastloc.learn.softmax_net import INPUT_LENGTH, fit_softmax_net
from fastloc.methods.auto.settings import Settings
from fastloc.methods.auto.site import Site
from fastloc.methods.fitting import features_of
from fastloc.methods.preparation.augmentation import Perturbation, augment
from fastloc.methods.preparation.traits import has_headings, robustness
from fastloc.survey.survey import Survey

MAX_SCORED_CELLS = 1024  # with more, training would be slow, so the net only lists regions

_EPOCHS = 3
_SAMPLE_SCANS = 2000


def fit_net(site: Site, units: int, effort: float, settings: Settings, seed: int) -> ByteNet:
    survey, cells, random = site.survey, site.cells, np.random.default_rng(seed)
    strength = robustness(survey)
    perturbation = Perturbation(*(strength * amount for amount in settings.perturbation))
    samples = augment(survey, cells, int(effort * _sample_count(site)), perturbation, random)
    inputs, scale = _inputs(site, samples.scans)

    cell_targets = samples.places @ cells.smoother(settings.reach)
    numbers = np.arange(len(cells))
    in_region = csr_array((np.ones(len(cells), np.float32), (numbers, numbers // TILE)))
    scores_cells = len(cells) <= MAX_SCORED_CELLS
    heads = [cell_targets @ in_region] + [cell_targets] * scores_cells
    hidden, output = layers = fit_softmax_net(inputs, heads, [units], _EPOCHS, random)

    sample = inputs.take(np.arange(min(inputs.height, _SAMPLE_SCANS)))
    weights = np.zeros((len(survey.aps), units))
    weights[np.sort(site.aps)] = hidden.weights[: len(site.aps)] * scale
    by_heading = np.vstack([hidden.weights[len(site.aps) :], np.zeros(units)])
    head = np.vstack(output)
    return ByteNet(
        weights,
        hidden.bias + by_heading,
        largest=forward(layers, InputMatrix.of(sample), RELU)[0].max(axis=0),
        region_head=head[:, : site.regions],
        cell_head=head[:, site.regions :] if scores_cells else None,
    )


def untrained_net(site: Site, units: int) -> ByteNet:
    """A net of random weights, which takes as many bytes as a trained one."""
    random = np.random.default_rng(0).random
    sectors = SECTORS * has_headings(site.survey)
    scores_cells = len(site.cells) <= MAX_SCORED_CELLS
    return ByteNet(
        random((len(site.survey.aps), units)),
        random((sectors + 1, units)),
        largest=1 + random(units),
        region_head=random((units + 1, site.regions)),
        cell_head=random((units + 1, len(site.cells))) if scores_cells else None,
    )


def _sample_count(site: Site) -> int:
    survey = site.survey
    for_places = np.clip(2600 * survey.places.size**0.5, 14_000, 80_000)
    return int(max(for_places, min(5 * len(survey), 100_000)))


def _inputs(site: Site, scans: Survey) -> tuple[SparseRows, float]:
    """The bytes of the site's APs, scaled for the learner, then the heading. Also the scale."""
    aps, sectors = len(scans.aps), SECTORS * has_headings(site.survey)
    rules = [*site.features.rules, *[HeadingFeatures(one_hot=True)] * bool(sectors)]
    columns = np.full(aps + sectors, -1)
    used = np.append(np.sort(site.aps), aps + np.arange(sectors))
    columns[used] = np.arange(len(used))
    table = features_of(scans, Features(aps, rules)).renumber(columns, len(used))
    is_level = table.columns < len(site.aps)
    levels = np.rint(table.values[is_level]).clip(0, MAX_BYTE)
    scale = INPUT_LENGTH * (table.height / (np.square(levels, dtype=float).sum() + 1)) ** 0.5
    table.values[is_level] = levels * scale
    return table, scale
