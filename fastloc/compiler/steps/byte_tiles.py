"""Packs radio maps into rows of bytes, region by region (runtime/shortlist)."""

from typing import NamedTuple, Self

import numpy as np

from fastloc.base.arrays import Array, Indices, SparseRows, starts_of
from fastloc.compiler.records import GROUP, MAX_BYTE, TILE

_MAX_ROWS = 255  # of a tile, so that a byte can number them and a row of zeros


class Entries(NamedTuple):
    """The bytes of a map that are not zero, and where each belongs."""

    region: Indices
    tile: Indices  # within its region
    lane: Indices
    slot: Indices
    value: Array

    @classmethod
    def of(cls, table: SparseRows, region: Indices, position: Indices, slots: Indices) -> Self:
        """Round a table. Each of its rows has a region, and a position in that region's lanes."""
        slot, value = slots[table.columns], np.rint(table.values).clip(0, MAX_BYTE)
        kept = (slot >= 0) & (value > 0)
        rows = table.rows[kept]
        tile, lane = np.divmod(position[rows], TILE)
        return cls(region[rows], tile, lane, slot[kept], value[kept].astype(np.uint8))


class Tiles(NamedTuple):
    """Every region's tiles. A region has rows only for the groups of APs that it hears."""

    rows: Array  # (n_rows, 16, 4)
    row_numbers: Array  # (n_regions, n_groups)
    first_row: Indices  # (n_regions,)
    rows_per_tile: Indices  # (n_regions,)

    @classmethod
    def of(cls, maps: list[Entries], tiles: Indices, groups: int) -> Self:
        """Pack the maps. `tiles` has the number of tiles in each region."""
        region, tile, lane, slot, value = map(np.concatenate, zip(*maps, strict=True))
        group = slot // GROUP
        mass = np.bincount(region * groups + group, value, len(tiles) * groups)
        has_row = _heaviest(mass.reshape(len(tiles), groups))
        counts = has_row.sum(axis=1)
        numbers = np.where(has_row, has_row.cumsum(axis=1) - 1, counts[:, None])
        rows_per_tile = counts + (counts < groups)  # the other groups share a row of zeros
        starts = starts_of(rows_per_tile * tiles)

        rows = np.zeros((starts[-1], TILE, GROUP), np.uint8)
        row = starts[region] + tile * rows_per_tile[region] + numbers[region, group]
        rows[row, lane, slot % GROUP] = value * has_row[region, group]
        return cls(rows, numbers, starts[:-1], rows_per_tile)


def _heaviest(mass: Array) -> Array:
    """Mark the groups that get a row in each region."""
    limit = np.zeros(1)
    if mass.shape[1] > _MAX_ROWS:
        limit = -np.partition(-mass, _MAX_ROWS, axis=1)[:, _MAX_ROWS, None]
    marks: Array = mass > limit
    return marks
