"""The columns of a tree sum, and the tables that speed up binning (runtime/sums/)."""

from typing import Any, NamedTuple, Self

import numpy as np

from fastloc.base.arrays import Indices, starts_of
from fastloc.compiler.bins import BinMapper
from fastloc.compiler.nodes import distinct_thresholds
from fastloc.compiler.records import CATEGORICAL, TILE, Record, record
from fastloc.compiler.writer import Writer
from fastloc.trees.flat_sums import Categorical, FlatSum
from fastloc.trees.nodes import LEAF
from fastloc.trees.sums import NO_RANGE, TreeSum

_SPARSE_FEATURES = 64  # with fewer, it does not pay to look for a background


class SumColumns(NamedTuple):
    """The threshold columns come first. Each categorical feature then has a multiple of eight."""

    bin_mapper: BinMapper
    categoricals: list[Categorical]
    size: int
    column_of_node: Indices
    threshold_of_node: Indices  # the highest bin that goes left

    @classmethod
    def of(cls, flat: FlatSum, n_features: int) -> Self:
        feature, value, _, nan_goes_right = flat.nodes
        compares = (feature != LEAF) & (feature < n_features)
        distinct, index = distinct_thresholds(
            feature[compares], nan_goes_right[compares], value[compares]
        )
        bin_mapper = BinMapper.of(distinct, use_grids=False)
        column, threshold = np.zeros((2, len(feature)), np.int64)
        column[compares] = bin_mapper.column_of_threshold[index]
        threshold[compares] = bin_mapper.bin_of_threshold[index]

        size, indicator_columns = len(bin_mapper.columns), list[int]()
        for categorical in flat.categoricals:
            count = categorical.indicators.shape[1]
            indicator_columns += range(size, size + count)
            size += count + -count % 8
        indicates = feature >= n_features
        column[indicates] = np.take(indicator_columns, feature[indicates] - n_features)
        return cls(bin_mapper, flat.categoricals, size, column, threshold)

    def write(self, writer: Writer, model: TreeSum, fill: float) -> dict[str, Any]:
        """Write the arrays, and return their fields of the step's record."""
        low, high = model.missing
        fill = np.nan if low <= fill <= high else fill
        categoricals = [_write_categorical(writer, each) for each in self.categoricals]
        return {
            "missing_low": low,
            "missing_high": high,
            "sure_low": _first_float_within(low, np.inf),
            "sure_high": _first_float_within(high, -np.inf),
            "bin_mapper": self.bin_mapper.to_record(writer, model.n_features, fill, spare=TILE),
            "categoricals": writer.array(categoricals, CATEGORICAL),
            "columns": self.size,
            **self._write_search_trees(writer),
            **self._write_backgrounds(writer, model),
        }

    def _write_search_trees(self, writer: Writer) -> dict[str, Record]:
        """Each column's thresholds, as the levels of a binary search, padded with infinity."""
        first, count = (self.bin_mapper.columns[x].astype(int) for x in ("first", "n_thresholds"))
        sizes = 1 << np.frexp(count)[1].astype(np.int64)
        column = np.repeat(np.arange(len(sizes)), sizes)
        entry = np.maximum(np.arange(len(column)) - starts_of(sizes)[column], 1)
        level = 1 << np.frexp(entry)[1] - 1
        rank = (2 * (entry - level) + 1) * sizes[column] // (2 * level) - 1
        thresholds = np.append(self.bin_mapper.off_grid, np.inf)
        trees = thresholds[np.where(rank < count[column], first[column] + rank, -1)]
        with np.errstate(over="ignore"):
            return {
                "search_roots": writer.array(starts_of(sizes)[:-1], "<u4"),
                "search_trees": writer.array(np.pad(trees, (0, TILE)), "<f4"),
            }

    def _write_backgrounds(self, writer: Writer, model: TreeSum) -> dict[str, Record]:
        """Floats that are outside each feature's thresholds, and the bins beyond them."""
        if model.n_features < _SPARSE_FEATURES:
            return {}
        columns, thresholds = self.bin_mapper.columns, self.bin_mapper.off_grid
        feature = columns["feature"][self.bin_mapper.column_of_threshold]
        lowest, highest = np.full((2, model.n_features), [[np.inf], [-np.inf]])
        np.minimum.at(lowest, feature, thresholds)
        np.maximum.at(highest, feature, thresholds)
        with np.errstate(over="ignore"):
            ranges = np.array([lowest, highest], np.float32)
            outside = np.nextafter(ranges, np.array([[-np.inf], [np.inf]], np.float32))
        # Nothing is beyond an infinity, and a value beyond the thresholds may count as missing.
        outside[(outside == ranges) | (model.missing != NO_RANGE)] = np.nan
        bins = [np.zeros(len(columns)), columns["n_thresholds"], columns["nan_bin"]]
        return {"ranges": writer.array(outside, "<f4"), "background_bins": writer.array(bins, "u1")}


def _first_float_within(end: float, inwards: float) -> np.float32:
    """The first float from this end of a range, to which no double outside the range rounds."""
    with np.errstate(over="ignore"):
        nearest, outside = np.float32(end), np.float32(np.nextafter(end, -inwards))
        return np.nextafter(nearest, np.float32(inwards)) if nearest == outside else nearest


def _write_categorical(writer: Writer, categorical: Categorical) -> Record:
    bits = np.packbits(categorical.indicators, axis=1, bitorder="little")
    return record(
        CATEGORICAL,
        edges=writer.array(categorical.edges, "<f8"),
        indicators=writer.array(bits, "u1"),
        feature=categorical.feature,
        bytes=bits.shape[1],
    )
