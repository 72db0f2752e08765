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
