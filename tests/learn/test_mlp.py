import numpy as np
import pytest
from scipy.special import expit, log_softmax

from fastloc.base.arrays import SparseRows
from fastloc.learn import mlp
from fastloc.learn.mlp import fit_perceptron
from fastloc.learn.network import layers_of

RNG = np.random.default_rng(0)
POINTS = RNG.uniform(-1, 1, (600, 2))
TABLE = SparseRows.from_dense(POINTS * 20 + 50)
HELD_OUT = np.arange(600) >= 500


def plain_outputs(layers, inputs):
    for weights, bias in layers[:-1]:
        inputs = expit(inputs @ weights + bias)
    return inputs @ layers[-1].weights + layers[-1].bias


@pytest.mark.parametrize("targets", [RNG.integers(3, size=40), RNG.normal(size=(40, 3))])
@pytest.mark.parametrize("share_present", [0.1, 0.9])
def test_the_gradient_matches_finite_differences(targets, share_present):
    rng = np.random.default_rng(1)
    dense = np.where(rng.random((40, 5)) < share_present, rng.normal(size=(40, 5)), np.nan)
    widths, mean, parameters = [5, 4, 2, 3], rng.normal(size=5), rng.normal(size=43)

    def objective(parameters):
        layers = layers_of(parameters, widths)
        outputs = plain_outputs(layers, np.nan_to_num(dense) - mean)
        penalty = sum((weights**2).sum() for weights, _ in layers) * 0.1 / 2
        if targets.ndim == 1:
            return penalty - log_softmax(outputs, axis=1)[np.arange(40), targets].sum()
        return penalty + ((outputs - targets) ** 2).sum() / 2

    nudges = np.eye(43) * 1e-5
    expected = [(objective(parameters + n) - objective(parameters - n)) / 2e-5 for n in nudges]
    chunks = mlp._chunks(SparseRows.from_dense(dense), targets, np.ones(40, bool), 4)
    found = mlp._gradient(layers_of(parameters, widths), mean, chunks, 0.1)
    assert np.allclose(found, expected, atol=1e-4)


def test_it_learns_a_curve_in_the_callers_units():
    values = np.c_[100 * np.sin(2 * POINTS[:, 0]), 300 + 100 * POINTS.prod(axis=1)]
    net = fit_perceptron(TABLE, values, HELD_OUT, decay=0.01)
    assert np.abs(net.outputs(TABLE) - values)[HELD_OUT].mean() < 3
    assert np.allclose(net.outputs(TABLE), plain_outputs(net.layers, POINTS * 20 + 50), atol=1e-3)


@pytest.mark.parametrize("hidden", [(20,), (12, 8)])
def test_it_learns_classes_that_no_line_parts(hidden):
    classes = (POINTS.prod(axis=1) > 0).astype(int)
    net = fit_perceptron(TABLE, classes, HELD_OUT, hidden=hidden, decay=0.01)
    assert [len(bias) for _, bias in net.layers] == [*hidden, 2]
    assert (net.predict(TABLE) == classes)[HELD_OUT].mean() > 0.9


def test_it_stops_early_on_noise_and_is_repeatable():
    noise = np.random.default_rng(2).normal(size=(600, 1))
    first, second = (fit_perceptron(TABLE, noise, HELD_OUT) for _ in range(2))
    assert first.epochs < 60
    assert (first.outputs(TABLE) == second.outputs(TABLE)).all()


def test_one_row_gives_its_own_value():
    row = TABLE.take(np.array([0]))
    net = fit_perceptron(row, np.array([[3.0, 4.0]]), np.zeros(1, bool))
    assert np.allclose(net.outputs(row), [[3, 4]], atol=1e-3)
