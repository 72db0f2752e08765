"""C4.5, growing the trees that Weka's J48 grows.

table -> trainer (splitting, growing, pruning, flattening) -> classifier
"""

from fastloc.learn.c45.classifier import C45Classifier

__all__ = ["C45Classifier"]
