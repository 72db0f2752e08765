"""Numbers as times."""


def ticks_per_second(stamp: float) -> float:
    """The unit of a Unix time. Any date from 1973 on is in just one of these ranges."""
    return next((ticks for ticks in (1e9, 1e6, 1e3) if abs(stamp) >= 1e8 * ticks), 1.0)
