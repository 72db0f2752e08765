"""C4.5, which grows the same trees as Weka's J48.

`classifier` is the scikit-learn interface. It calls `trainer`, which runs these stages:

1. `binning` sorts the table into bins, once for all trees.
2. `growing` builds a tree, and `splitting` chooses each split.
3. `pruning` simplifies the tree.
4. `flattening` converts it to binary node arrays.

As in C4.5's literature, an *attribute* is a feature, and a *nominal* attribute is categorical.
"""

from fastloc.learn.c45.classifier import C45Classifier, C45Settings

__all__ = ["C45Classifier", "C45Settings"]
