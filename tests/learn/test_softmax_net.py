import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.special import softmax

from fastloc.base.arrays import SparseRows
from fastloc.learn.softmax_net import fit_softmax_net


def chances(layers, rows):
    values = np.nan_to_num(rows)
    for weights, bias in layers[:-1]:
        values = np.maximum(values @ weights + bias, 0)
    return softmax(values @ layers[-1].weights + layers[-1].bias, axis=1)


@pytest.mark.parametrize(("width", "hidden"), [(2, [16]), (200, [16, 16])])
def test_it_learns_shares_that_no_linear_model_can(width, hidden):
    """With 200 features, all but two absent, the products are sparse."""
    rng = np.random.default_rng(0)
    rows = np.full((8000, width), np.nan)
    rows[:, :2] = rng.choice([-3, 3], (8000, 2))
    shares = np.where((rows[:, :1] == rows[:, 1:2]), [0.7, 0.3, 0], [0, 0.1, 0.9])
    layers = fit_softmax_net(SparseRows.from_dense(rows), [csr_array(shares)], hidden, 10, rng)
    np.testing.assert_allclose(chances(layers, rows), shares, atol=0.02)
    assert np.abs(layers[0].weights[2:]).max(initial=0) < 1e-5
