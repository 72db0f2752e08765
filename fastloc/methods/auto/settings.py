"""The tuned constants of `auto`. benchmarks/left_out.py chooses them again without each site."""

from dataclasses import dataclass

from fastloc.compiler.steps import Mixture
from fastloc.methods.preparation.augmentation import Perturbation

# What other phones and other days do to a scan.
PERTURBATION = Perturbation(lost=0.5, offset=3.5, gain=0.05, noise=2.0, sensitivity_limit=0.25)

MIXTURE = Mixture(
    net_share=1.0,  # the members are about equally accurate, and make different errors
    net_sharpness=1.15,  # its training targets are blurred
    map_sharpness=0.21,  # as if readings scattered by about 3 dB
    map_widening=0.04,  # twice as unsure when even the best cell is 5 dB off for each AP
    offset_cost=75.0,  # with few APs, an offset could otherwise explain any cell
    plausible=1.5,  # the net vetoes cells, but does not rank them for the map
    prior=0.8,
    fingerprint_share=0.14,  # as much as the map when the nearest is very near
    fingerprint_sharpness=9.0,  # about the three nearest count
    weight_ratio=16,  # lighter candidates cost time, and barely move a median
    smoothing=0.5,  # mostly a median, since a wrong candidate can be far away
)


@dataclass(frozen=True)
class Settings:
    """Where scans hear few APs, the first three are scaled down. See `traits.richness`."""

    offset_compensation: float = 0.3  # more would also hide the distance from all APs
    normalisation_exponent: float = 0.3  # some phones report fewer APs
    perturbation: Perturbation = PERTURBATION
    reach: float = 0.55  # in cell spacings: neighbours hear alike, so smoothing removes noise
    rarest_in_map: float = 0.015  # even a rare AP has a usual level; the limit only saves space
    rarest_in_lean_map: float = 0.1  # under a size budget, more cells are worth more
    rarest_in_fingerprint: float = 0.25  # a fingerprint should look like a single scan
    enough_aps: float = 16.0  # with fewer, distant fingerprints match by chance
    lone_net_sharpness: float = 1.7  # without the maps, nothing else sharpens the net
    margin: float = 3.0  # a region 20 times less likely than the best rarely matters
    mixture: Mixture = MIXTURE
