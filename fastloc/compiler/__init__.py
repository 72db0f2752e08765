"""Compiles a method's steps into an image: the bytes that the C runtime runs.

`steps` has the steps, `records` has the format that they are written in, and `image` puts them
together. `compiled_forest` uses the same parts to compile a tree ensemble for any tabular data.
"""
