"""Every tuned constant of `auto`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    offset_compensation: float = 0.3
    normalisation_exponent: float = 0.3
    augmentation: float = 1.0
    target_reach: float = 0.6
    net_sharpness: float = 1.15
    net_share: float = 1.0
    margin: float = 4.0
    map_reach: float = 0.55
    rarest: float = 0.02
    fade: float = 0.0
    tolerance: float = 5.6
    map_sharpness: float = 0.143
    map_exponent: float = 0.75
    offset_cost: float = 100.0
    offset_share: float = 0.9
    plausible: float = 1.5
    prior: float = 1.5
    fingerprint_sharpness: float = 12.0
    fingerprint_share: float = 0.9
    fingerprint_rarest: float = 0.25
    usual_distance: float = 0.2
    enough_aps: float = 20.0
    few_power: float = 4.0
    weight_ratio: int = 24
    smoothing: float = 0.7
    max_regions: int = 4
    per_cell: int = 8
    floor: float = 0.0
    samples: float = 1.0
    byte_quantile: float = 1.0
    power: float = 3.0
