import numpy as np
import pytest
from scipy.special import expit

from fastloc.base.arrays import SparseRows
from fastloc.learn.network import RELU, SIGMOID, InputMatrix, backpropagate, layers_of


@pytest.mark.parametrize(
    ("nonlinearity", "function"), [(SIGMOID, expit), (RELU, lambda values: values.clip(min=0))]
)
@pytest.mark.parametrize("fraction_present", [0.1, 0.9])
def test_backpropagation_matches_finite_differences(nonlinearity, function, fraction_present):
    rng = np.random.default_rng(1)
    rows = np.where(rng.random((40, 5)) < fraction_present, rng.normal(size=(40, 5)), np.nan)
    widths, parameters, targets = [5, 4, 2, 3], rng.normal(size=43), rng.normal(size=(40, 3))

    def loss(parameters):
        values, (*hidden, last) = np.nan_to_num(rows), layers_of(parameters, widths)
        for weights, bias in hidden:
            values = function(values @ weights + bias)
        return ((values @ last.weights + last.bias - targets) ** 2).sum() / 2

    expected = [(loss(parameters + h) - loss(parameters - h)) / 2e-6 for h in np.eye(43) * 1e-6]
    found, inputs = np.empty(43), InputMatrix.of(SparseRows.from_dense(rows))
    layers, out = layers_of(parameters, widths), layers_of(found, widths)
    backpropagate(layers, inputs, nonlinearity, lambda outputs: outputs - targets, out)
    np.testing.assert_allclose(found, expected, atol=1e-3)
