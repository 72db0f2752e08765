import numpy as np
import pytest

import fastloc

SURVEY = fastloc.Survey(
    [
        [-40, -70, np.nan, -90],
        [-42, -71, np.nan, -90],
        [-50, -60, -80, -90],
        [-80, -40, np.nan, -90],
    ],
    aps=["a", "b", "rare", "common"],
    zone=["kitchen", "kitchen", "hall", "study"],
)


def test_it_sorts_aps_into_matched_missing_and_new():
    model = fastloc.train(SURVEY, "knn", k=3)
    window = [{"b": -70, "A": -40, "AA-BB-CC-DD-EE-FF": -30}, {"a": -44}]
    explanation = model.explain(window)
    assert explanation.fix == model.locate(window)
    assert list(explanation.matched.items()) == [("a", -42), ("b", -70)]
    assert explanation.missing == ("common", "rare")
    assert explanation.new == ("aa:bb:cc:dd:ee:ff",)
    [(place, share)] = explanation.runners_up
    assert (place.zone, share) == ("hall", pytest.approx(1 / 3))
    assert "kitchen 67%, hall 33%" in str(explanation)


def test_a_scan_of_strangers_has_no_candidates():
    explanation = fastloc.train(SURVEY, "c45").explain({"guest": -50})
    assert (explanation.new, explanation.candidates) == (("guest",), ())
    assert str(explanation).startswith("nowhere (unknown)")
