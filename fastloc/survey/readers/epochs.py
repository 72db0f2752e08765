"""Numbers as times."""


def ticks_per_second(stamp: float) -> float:
    """The unit of a Unix time. Any date from 1973 on is in just one of these ranges."""
    return 1.0 if stamp < 1e11 else 1e3 if stamp < 1e14 else 1e6 if stamp < 1e17 else 1e9
