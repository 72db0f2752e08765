"""The native runtime: C99 headers, and the Cython module that calls them from Python."""
