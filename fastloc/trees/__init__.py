"""Trees as node arrays, and the Numba kernel that walks them."""
