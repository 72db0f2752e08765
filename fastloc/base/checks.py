"""Check arguments and settings.

Each check returns the value. If the value is not valid, the check raises an `InputError` that
names the argument and says what to give.
"""

import math
from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any, NoReturn, TypeVar

import numpy as np

from fastloc.base.errors import InputError

Value = TypeVar("Value")


def check_integer(name: str, value: Any, least: float = -math.inf, most: float = math.inf) -> int:
    """Require a whole number from `least` to `most`."""
    if not (_is_number(value) and isinstance(value, Integral) and least <= int(value) <= most):
        _reject(name, value, f"a whole number{_range_text(least, most)}")
    return int(value)


def check_count(name: str, value: Any, most: int = 2**31 - 1) -> int:
    """Require a whole number from 1 to `most`."""
    return check_integer(name, value, 1, most)


def check_seed(seed: Any) -> int:
    """Require a seed that both NumPy and scikit-learn accept."""
    return check_integer("the seed", seed, 0, 2**32 - 1)


def check_number(name: str, value: Any, least: float = -math.inf, most: float = math.inf) -> float:
    """Require a finite number from `least` to `most`."""
    if not (_is_number(value) and abs(value) < math.inf and least <= value <= most):
        _reject(name, value, f"a number{_range_text(least, most)}")
    return float(value)


def check_positive(name: str, value: Any, most: float = math.inf) -> float:
    """Require a number above 0 and at most `most`."""
    if not (_is_number(value) and 0 < value <= most):
        _reject(name, value, "a positive number" + (f", up to {most:,}" if most < math.inf else ""))
    return float(value)


def check_flag(name: str, value: Any) -> bool:
    """Require True or False."""
    if not isinstance(value, bool | np.bool_):
        _reject(name, value, "true or false")
    return bool(value)


def check_choice(name: str, value: Value, choices: Iterable[object]) -> Value:
    """Require one of `choices`."""
    if value not in (choices := list(choices)):
        raise InputError(f"{name} is {value!r}; choose from {', '.join(map(str, choices))}")
    return value


def check_instance(name: str, value: object, kind: type[Value], made_by: str) -> Value:
    """Require an instance of `kind`. `made_by` names the call that creates one."""
    if not isinstance(value, kind):
        raise InputError(
            f"{name} is a {type(value).__name__}, not a {kind.__name__}; use {made_by} first"
        )
    return value


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def _range_text(least: float, most: float) -> str:
    if most < math.inf:
        return f" from {least:,} to {most:,}"
    return f" of at least {least:,}" if least > -math.inf else ""


def _reject(name: str, value: object, wanted: str) -> NoReturn:
    raise InputError(f"{name} is {value!r}; give {wanted}")
