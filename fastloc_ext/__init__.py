"""The native runtime: C99 headers, and the Cython module that brings Python objects to them."""
