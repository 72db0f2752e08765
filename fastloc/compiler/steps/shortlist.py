"""The shortlist step, which locates with integer arithmetic (runtime/steps/floc_shortlist.h)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fastloc.base.arrays import Array, Doubles, Indices, SparseRows, starts_of
from fastloc.compiler.records import GROUP, MAX_BYTE, MIXTURE, REGION, TILE, StepKind
from fastloc.compiler.steps.byte_net import RANGE_NATS, ByteNet
from fastloc.compiler.steps.byte_tiles import Entries, Tiles
from fastloc.compiler.writer import Writer
from fastloc.survey.places import Places

_PADDING = 1 << 28
_SHARE_ONE, _DISTANCE_ONE = 4096, 65536
_GRID_STEPS = 32  # of the median, in its smoothing distance


@dataclass(frozen=True)
class MeanMap:
    """The mean level of each AP in each cell. Its candidates have a total weight of 1.

    A cell's cost is the sum of squared differences from the scan, over the APs heard.

    Parameters
    ----------
    levels : sequence of SparseRows of shape (n_cells, n_aps)
        In dB above `floor_dbm`: one table, or one for each heading sector and one for no heading.
    floor_dbm : float
        The level of an AP that a cell does not hear.
    tolerances : ndarray of shape (128,)
        For each level heard, the largest difference that counts in full.
    sharpness : ndarray of shape (n_counts,)
        A cell's weight is `exp(-sharpness[n] * cost)` if the scan heard `n` APs. The last entry
        also serves for any larger count.
    offset_cost, offset_share : float
        For `offset_cost`, a cell can have `offset_share` of the cost of the mean difference
        removed. It then explains the scan as one from another device.
    """

    levels: Sequence[SparseRows]
    floor_dbm: float
    tolerances: Array
    sharpness: Doubles
    offset_cost: float
    offset_share: float
    plausible: float
    prior: float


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
    sharpness : float
        A fingerprint's weight is `exp(-sharpness * distance / lowest distance)`.
    shares : ndarray of shape (n_counts,)
        Their total weight by the count of APs heard, if the lowest distance is `usual_distance`.
        It is inversely proportional to that distance.
    usual_distance : float
        From 0 to 1.
    """

    features: SparseRows
    places: Places
    region: Indices
    sharpness: float
    shares: Doubles
    usual_distance: float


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
    max_regions : int
        The length of the shortlist, up to 8.
    weight_ratio : int
        A candidate must weigh more than the heaviest one divided by this.
    smoothing : float
        Candidates within this many metres are averaged, and farther ones count as in a median.
    """

    cells: Places
    aps: Indices
    net: ByteNet
    mean_map: MeanMap
    fingerprints: Fingerprints
    max_regions: int
    weight_ratio: int
    smoothing: float

    def write(self, writer: Writer) -> None:
        mean_map, fingerprints = self.mean_map, self.fingerprints
        slots = np.full(len(self.net.weights), -1)
        slots[self.aps] = np.arange(len(self.aps))
        regions, tiles, totals = self._pack_maps(slots)
        net = self.net.to_record(writer, self.aps)
        steps_per_nat = net["cells"]["range"] / RANGE_NATS
        cells = writer.places(self.cells)
        writer.step(
            StepKind.SHORTLIST,
            slots=writer.array(slots + 1, "<u2"),
            net=net,
            regions=writer.array(regions, REGION),
            row_numbers=writer.array(tiles.row_numbers, "u1"),
            rows=writer.array(tiles.rows, "u1"),
            cells=cells,
            fingerprints=writer.places(fingerprints.places),
            fingerprint_totals=writer.array(totals, "<i4"),
            mixtures=writer.array(self._mixtures(steps_per_nat), MIXTURE),
            tolerances=writer.array(self._tolerances(), "u1"),
            groups=tiles.row_numbers.shape[1],
            headings=len(mean_map.levels),
            max_regions=min(self.max_regions, len(regions)),
            max_tiles=regions["tiles"].max(),
            floor_dbm=mean_map.floor_dbm,
            offset_cost=round(mean_map.offset_cost),
            plausible=round(mean_map.plausible * steps_per_nat),
            fingerprint_range=round(256 * RANGE_NATS / fingerprints.sharpness),
            usual_distance=round(_DISTANCE_ONE * fingerprints.usual_distance),
            weight_ratio=self.weight_ratio,
            grid=self.smoothing / _GRID_STEPS,
            smoothing=_GRID_STEPS**2,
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

    def _mixtures(self, steps_per_nat: float) -> Array:
        mixtures = np.zeros(len(self.mean_map.sharpness), MIXTURE)
        heard = np.maximum(np.arange(len(mixtures)), 1)
        mixtures["net_share"] = round(_SHARE_ONE * self.net.share)
        mixtures["map_share"] = _SHARE_ONE
        mixtures["fingerprint_share"] = np.rint(_SHARE_ONE * self.fingerprints.shares)
        mixtures["map_range"] = RANGE_NATS / self.mean_map.sharpness
        mixtures["net_factor"] = (
            4096 * self.mean_map.prior / self.mean_map.sharpness / steps_per_nat
        )
        mixtures["offset_factor"] = 4096 * self.mean_map.offset_share / heard
        return mixtures

    def _tolerances(self) -> Array:
        return np.minimum(np.rint(self.mean_map.tolerances), MAX_BYTE - np.arange(MAX_BYTE + 1))
