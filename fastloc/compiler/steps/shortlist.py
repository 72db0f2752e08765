"""The shortlist step, which locates with integer arithmetic (runtime/steps/floc_shortlist.h)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fastloc.base.arrays import Array, Indices, SparseRows, starts_of
from fastloc.compiler.records import GROUP, REGION, TILE, StepKind
from fastloc.compiler.steps.byte_net import RANGE_NATS, ByteNet
from fastloc.compiler.steps.byte_tiles import Entries, Tiles
from fastloc.compiler.writer import Writer
from fastloc.survey.places import Places

_PADDING = 1 << 28
_SHARE_ONE, _DISTANCE_ONE = 4096, 65536
_GRID_STEPS = 16  # in the median's smoothing distance


@dataclass(frozen=True)
class MeanMap:
    """The mean level of each AP in each cell.

    A cell's cost is the sum of its squared differences from a scan, over the APs heard.

    Parameters
    ----------
    levels : sequence of SparseRows of shape (n_cells, n_aps)
        In dB above `floor_dbm`: one table, or one for each heading sector and one for no heading.
    floor_dbm : int
        The level of an AP that a cell does not hear.
    """

    levels: Sequence[SparseRows]
    floor_dbm: int


@dataclass(frozen=True)
class Fingerprints:
    """Reference scans, which are compared with a scan's features by Sørensen distance.

    Parameters
    ----------
    features : SparseRows of shape (n_fingerprints, n_aps)
        From 0 to 127, sorted by region. There may be none.
    places : Places
        The place of each.
    region : ndarray of shape (n_fingerprints,)
        The region of each.
    """

    features: SparseRows
    places: Places
    region: Indices


@dataclass(frozen=True)
class Mixture:
    """How the members' costs become weights. The mean map's weights sum to 1.

    Parameters
    ----------
    net_share, net_sharpness : float
        The net's weights sum to `net_share`. Each is proportional to `exp(net_sharpness * logit)`.
    map_sharpness, map_widening : float
        For a scan of `n` APs, a cell's weight in the map is proportional to
        `exp(-cost * map_sharpness / n ** 0.75 / (1 + map_widening * lowest cost / n))`.
    offset_cost : float
        For this cost, in dB², a cell can have nine tenths of its mean difference's cost removed.
    plausible, prior : float
        If a cell's logit is over `plausible` below the best, its weight in the map is also
        multiplied by about `exp(-prior * the rest)`.
    fingerprint_share, fingerprint_sharpness : float
        The fingerprints' weights sum to `fingerprint_share / lowest distance`. Each is
        proportional to `exp(-fingerprint_sharpness * distance / lowest distance)`.
    weight_ratio : int
        A candidate must weigh more than the heaviest one divided by this.
    smoothing : float
        Candidates within about this many metres are averaged. Farther ones count as in a median.
    """

    net_share: float
    net_sharpness: float
    map_sharpness: float
    map_widening: float
    offset_cost: float
    plausible: float
    prior: float
    fingerprint_share: float
    fingerprint_sharpness: float
    weight_ratio: int
    smoothing: float

    def to_fields(self, net_range: int) -> dict[str, Any]:
        """Convert to the runtime's fixed-point fields. `net_range` is that of the cells' head."""
        return {
            "map_range": RANGE_NATS / self.map_sharpness,
            "map_widening": round(4096 * self.map_widening),
            "offset_cost": round(self.offset_cost),
            "plausible": round(net_range * self.plausible / RANGE_NATS),
            "prior": round((1 << 24) * self.prior / max(net_range, 64)),
            "net_share": round(_SHARE_ONE * self.net_share),
            "fingerprint_share": round(_SHARE_ONE * _DISTANCE_ONE * self.fingerprint_share),
            "fingerprint_range": round(256 * RANGE_NATS / self.fingerprint_sharpness),
            "weight_ratio": round(self.weight_ratio),
            "grid": 2.0 ** round(np.log2(self.smoothing / _GRID_STEPS)),
        }


@dataclass(frozen=True)
class Shortlist:
    """List a few regions with a net, rescore them with two maps, and decide the fix.

    The step before must give one feature for each AP heard, from 0 to 127.

    Parameters
    ----------
    cells : Places
        Each run of 16 cells is a region.
    aps : ndarray of shape (n_used_aps,)
        The APs to use. Each run of four is a group, which is fastest if they are heard together.
    net, mean_map, fingerprints : ByteNet, MeanMap, Fingerprints
        The three members.
    mixture : Mixture
        How they are combined.
    max_regions : int
        The length of the shortlist, up to 8.
    margin : float
        A region is listed only if its logit is within this of the best.
    """

    cells: Places
    aps: Indices
    net: ByteNet
    mean_map: MeanMap
    fingerprints: Fingerprints
    mixture: Mixture
    max_regions: int
    margin: float

    def write(self, writer: Writer) -> None:
        slots = np.full(len(self.net.weights), -1)
        slots[self.aps] = np.arange(len(self.aps))
        regions, tiles, totals = self._pack_maps(slots)
        net = self.net.to_record(writer, self.aps, self.margin, self.mixture.net_sharpness)
        writer.step(
            StepKind.SHORTLIST,
            slots=writer.array(slots.astype(np.uint16), "<u2"),
            net=net,
            regions=writer.array(regions, REGION),
            row_numbers=writer.array(tiles.row_numbers, "u1"),
            rows=writer.array(tiles.rows, "u1"),
            cells=writer.places(self.cells),
            fingerprints=writer.places(self.fingerprints.places),
            fingerprint_totals=writer.array(totals, "<i4"),
            groups=tiles.row_numbers.shape[1],
            headings=len(self.mean_map.levels),
            max_regions=min(self.max_regions, len(regions)),
            max_tiles=regions["tiles"].max(),
            floor_dbm=self.mean_map.floor_dbm,
            **self.mixture.to_fields(int(net["cells"]["range"])),
        )

    def _pack_maps(self, slots: Indices) -> tuple[Array, Tiles, Array]:
        """Return the regions' records, their tiles, and the fingerprints' totals."""
        cell_region, lane = np.divmod(np.arange(self.cells.size), TILE)
        levels, region = self.mean_map.levels, self.fingerprints.region
        maps = [
            Entries.of(table, cell_region, at * TILE + lane, slots)
            for at, table in enumerate(levels)
        ]
        counts = np.bincount(region, minlength=cell_region[-1] + 1)
        regions = np.zeros(len(counts), REGION)
        regions["tiles"] = tile_counts = -(-counts // TILE)
        regions["first_tile"] = first_tiles = starts_of(tile_counts)[:-1]
        regions["first_fingerprint"] = firsts = starts_of(counts)[:-1]
        rank = np.arange(len(region)) - firsts[region]
        stored = Entries.of(self.fingerprints.features, region, len(levels) * TILE + rank, slots)
        tiles = Tiles.of([*maps, stored], len(levels) + tile_counts, -(-len(self.aps) // GROUP))
        regions["first_row"], regions["rows_per_tile"] = tiles.first_row, tiles.rows_per_tile

        totals = np.full(tile_counts.sum() * TILE, _PADDING)
        totals[first_tiles[region] * TILE + rank] = 0
        lanes = (first_tiles[stored.region] + stored.tile - len(levels)) * TILE + stored.lane
        totals += np.bincount(lanes, stored.value, len(totals)).astype(np.int64)
        return regions, tiles, totals
