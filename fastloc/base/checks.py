"""Checks on the arguments that many calls share."""

import numpy as np

from fastloc.base.errors import InputError


def check_count(name: str, count: object, most: int = 2**31 - 1) -> int:
    return _check_whole(name, count, 1, most)


def check_seed(seed: object) -> int:
    return _check_whole("the seed", seed, 0, 2**32 - 1)


def _check_whole(name: str, value: object, least: int, most: int) -> int:
    if (
        isinstance(value, bool)
        or not isinstance(value, int | np.integer)
        or not least <= value <= most
    ):
        raise InputError(f"{name} is {value!r}; give a whole number from {least} to {most:,}")
    return int(value)
