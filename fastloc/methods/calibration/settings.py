"""The constants of calibration. docs/results/reliability.md says how they were chosen."""

from fastloc.methods.preparation.augmentation import Perturbation

# The patches of the novelty score.
PATCH_METRES = 2.0  # a narrower patch is not divided
NOVELTY_BYTES = 1 << 19
BUDGET_SHARE = 0.1  # of what `max_kb` leaves after the names of the APs
MIN_PATCHES = 48  # under a budget, patches store fewer APs rather than become fewer than this
SLOTS_PER_HEARD_AP = 6  # a patch hears about twice as many APs as a scan, and few must collide
REACH = 0.75  # of the smoothing, in spacings between patches
FLOOR_MARGIN_DB = 10  # below the weakest readings
FADE = 0.5  # a level shrinks with this power of the AP's detection rate
MIN_DETECTION_RATE = 0.02
NOVELTY_WEIGHTS = 8.0, 6.0, 2.0, 20.0  # of the angle, the distance, absence and remoteness
FORGIVEN_LOSS = 5.7  # a scan may have this many times less signal than usual, as APs are replaced

# Held-out scans are also tried as they might be heard on another day, years later, and by a
# phone with a poor antenna.
ANOTHER_DAY = Perturbation(lost=0.3, offset=3.0, gain=0.05, noise=2.0, sensitivity_limit=0.0)
AGED = Perturbation(lost=0.7, offset=4.0, gain=0.05, noise=2.0, sensitivity_limit=0.0)
WEAK_PHONE_DB = 8.0

# The limit of `known` is the highest of four. Three are quantiles of held-out novelty scores.
PLAIN_QUANTILE, PLAIN_FACTOR = 0.9, 1.3
AGED_QUANTILE = 0.7
WEAK_PHONE_QUANTILE = 0.9
OTHER_PHONE_LIMIT = 5.4  # another phone can score this much, however good the survey is
OTHER_PHONE_ZONE_LIMIT = 3.5  # the score in a zone has no term for remoteness
NEAR_SURVEY_METRES = 4.0  # a held-out scan further from every training scan is nearly a stranger
ZONE_QUANTILE = 0.945  # with few APs, the next room looks like a change of device, so be strict
FEW_APS, MANY_APS = 8, 16  # in a scan; between them, the limit moves from strict to lenient
MIN_SCANS = 40  # fewer held-out scans understate the tail
UNTESTED_LIMIT = 8.0  # if nothing could be held out; it is within the limits of the public sites

# The radius is a power of the spread, scaled to cover the held-out scans.
COVERAGE = 0.905
WALK_COVERAGE = 0.945  # a held-out stretch still shares its phone and its hour with the rest
SPREAD_POWER = 0.5
NOVELTY_POWER = 0.045  # doublings for each unit of the score
MIN_ERROR_SHARE = 0.6  # of a held-out point's error, that is not due to the gap that it left
REACH_OF_A_POINT = 0.56  # of a square grid's spacing: 90% of the floor is this near a point
LONE_POINT_METRES = 4.0  # the spacing to assume where no point has a neighbour
