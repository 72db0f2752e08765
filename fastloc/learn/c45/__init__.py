"""C4.5, growing the trees that Weka's J48 grows.

table -> trainer (growing and splitting, pruning, flattening) -> classifier

Numba's cache watches only the file of the kernel that Python calls. After editing a file that the
kernels draw on, delete this folder's __pycache__.
"""

from fastloc.learn.c45.classifier import C45Classifier, C45Settings

__all__ = ["C45Classifier", "C45Settings"]
