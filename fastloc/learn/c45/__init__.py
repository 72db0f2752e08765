"""C4.5, growing the trees that Weka's J48 grows.

table -> trainer (growing and splitting, pruning, flattening) -> classifier
"""

from fastloc.learn.c45.classifier import C45Classifier, C45Settings

__all__ = ["C45Classifier", "C45Settings"]
