"""Small simulated surveys, each with one trait that has misled a model."""

import numpy as np

import fastloc


def levels(points, spots, loss=25):
    """Return the mean level of an AP at each of `spots`, for each point."""
    return -40 - loss * np.log10(1 + np.linalg.norm(points[:, None] - spots, axis=2))


def walk(rng):
    """A walk with no times, in half-metre steps, by a phone whose levels change slowly."""
    spots = np.random.default_rng(0).uniform(0, 30, (30, 2))
    along = np.arange(0, 30, 0.5)
    points = np.array([(x if row % 2 else 30 - x, row * 5.0) for row in range(7) for x in along])
    noise = np.zeros((len(points), 30))
    for step in range(1, len(points)):
        noise[step] = 0.95 * noise[step - 1] + rng.normal(0, 2.2, 30)
    return fastloc.Survey((levels(points, spots) + noise).round().clip(-99, -20), position=points)


def replaced_aps(rng):
    """A survey, and scans from before and after two of each radio's three BSSIDs changed."""
    spots = rng.uniform(0, 20, (12, 2))
    old, new = ([f"{net}{ap}" for net in nets for ap in range(12)] for nets in ("abc", "ade"))

    def scans(points, names):
        radios = levels(points, spots, loss=30) - 2 + rng.normal(0, 3, (len(points), 12))
        rss = np.tile(radios, 3) + rng.normal(0, 1, (len(points), 36))
        return fastloc.Survey(np.where(rss > -76, rss.round(), np.nan), names, position=points)

    grid = np.repeat([(x, y) for x in range(0, 21, 4) for y in range(0, 21, 4)], 10, axis=0)
    return scans(grid, old), *(scans(rng.uniform(0, 20, (300, 2)), aps) for aps in (old, new))


def rooms_in_a_row(rng, counts):
    """Scans from four adjacent rooms of 3 × 3 m, with `counts` from each."""
    spots, room = np.random.default_rng(0).uniform(-5, 17, (12, 2)), np.repeat(range(4), counts)
    points = rng.uniform(0, 3, (len(room), 2)) + np.c_[room * 3, 0 * room]
    rss = levels(points, spots) + rng.normal(0, 4, (len(room), 12))
    return fastloc.Survey(rss.round(), zone=room)


def two_rooms(rng, count, height):
    """Scans from two rooms on the floor at `height`, 1 or 4 m. A ceiling takes 5 dB."""
    layout = np.random.default_rng(0)
    spots = np.c_[layout.uniform(-12, 20, (14, 2)), layout.choice([1.0, 4.0], 14)]
    points = np.c_[rng.uniform(0, 8, count), rng.uniform(0, 4, count), np.full(count, height)]
    rss = levels(points, spots) + rng.normal(0, 4, (count, 14)) - 5 * (spots[:, 2] != height)
    zone = np.where(points[:, 0] < 4, "study", "nursery")
    return fastloc.Survey(np.where(rss > -85, rss.round(), np.nan), zone=zone)


ROOMS = {
    "kitchen": (3, 3),
    "hall": (10, 3),
    "bath": (17, 3),
    "bed": (3, 9),
    "study": (10, 9),
    "lounge": (17, 9),
}


def house(rng, counts, aps=16, layout=0):
    """Scans from the six `ROOMS` in turn, two seconds apart, with `counts` from each."""
    layout = np.random.default_rng(layout)
    spots = layout.uniform([-8, -8], [28, 20], (aps, 2))
    phases, waves = layout.uniform(0, 6.28, (aps, 4)), layout.normal(0, 0.5, (aps, 4, 2))
    points = np.repeat(list(ROOMS.values()), counts, axis=0)
    points = points + rng.uniform(-2, 2, points.shape)
    shadowing = 2.5 * np.sin(np.einsum("awk,sk->saw", waves, points) + phases).sum(axis=2)
    rss = levels(points, spots, loss=33) + 5 + shadowing + rng.normal(0, 3, shadowing.shape)
    rss[(rss < -90) | (rng.random(rss.shape) < 0.05)] = np.nan
    zone = np.repeat(list(ROOMS), counts)
    return fastloc.Survey(rss.round(), zone=zone, time=2 * np.arange(len(rss)))


def with_loud_aps(rng, survey, *zones):
    """Add an AP for each of `zones`, which is heard at about -35 dBm there and nowhere else."""
    loud = rng.normal(-35, 3, (len(survey), len(zones))).round()
    loud[survey.zone[:, None] != np.array(zones, object)] = np.nan
    names = [*survey.aps, *(f"{zone} phone" for zone in zones)]
    return survey.replace(rss=np.hstack([survey.rss, loud]), aps=names)
