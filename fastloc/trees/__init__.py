"""Decision trees as node arrays, and the Numba reference kernel that predicts with them."""
