from functools import partial

import numpy as np
import pytest

from fastloc import InputError
from fastloc.base import checks

CASES = [
    (partial(checks.check_count, most=9), [1, np.int8(9)], [0, 10, 2.0], "number from 1 to 9"),
    (partial(checks.check_integer, least=0), [0, 10**400], [-1, 0.5], "number of at least 0"),
    (partial(checks.check_number, least=0, most=1), [0, np.float32(1)], [1.1], "from 0 to 1"),
    (checks.check_number, [-1e300, 3], [np.inf], "give a number"),
    (checks.check_positive, [1e-9, np.inf], [0, -1], "give a positive number"),
    (partial(checks.check_choice, choices="ab"), ["a", "b"], ["ab"], "choose from a, b"),
]


@pytest.mark.parametrize(("check", "good", "bad", "advice"), CASES)
def test_a_check_returns_a_good_value_and_names_a_bad_one(check, good, bad, advice):
    assert [check("size", value) for value in good] == good
    for value in [*bad, None, "1", True, np.nan, [1]]:
        with pytest.raises(InputError, match=f"^size is .*{advice}$"):
            check("size", value)
