"""A list of {bssid, rssi} records is one scan."""

import json
from collections import OrderedDict
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastloc

SURVEY, TEST = fastloc.simulate(points=30, aps=10, per_point=4, test_points=6, per_test_point=1)
MODEL = fastloc.train(SURVEY, "knn")
SCANS = [TEST.scan(at) | {"06:00:00:00:00:01": -70} for at in range(len(TEST))]
AP = MODEL.aps[0]


def records(scan, ap_key="bssid", level_key="rssi"):
    return [{"ssid": "net", ap_key: ap.upper(), level_key: dbm} for ap, dbm in scan.items()]


@pytest.mark.parametrize("keys", [("bssid", "rssi"), ("BSSID", "level"), ("BSSID", "RSSI")])
def test_records_give_the_fix_of_their_dict(keys):
    listed = [records(scan, *keys) for scan in SCANS]
    expected = [MODEL.locate(scan) for scan in SCANS]
    assert [MODEL.locate(scan) for scan in listed] == expected
    assert MODEL.locate(tuple(map(OrderedDict, listed[0]))) == expected[0]
    assert list(MODEL.locate_many([*listed, []])) == [*expected, MODEL.locate({})]
    assert MODEL.locate([[], *listed, SCANS[0]]) == MODEL.locate([{}, *SCANS, SCANS[0]])
    assert fastloc.Tracker(MODEL).update(listed[0]) == fastloc.Tracker(MODEL).update(SCANS[0])
    assert list(MODEL.explain(listed[0]).new) == ["06:00:00:00:00:01"]


def test_a_repeated_ap_is_averaged_and_a_hidden_one_is_left_out():
    scan = [{"bssid": None, "rssi": -30}, {"bssid": AP, "rssi": -40}, {"bssid": AP, "rssi": -60}]
    assert MODEL.locate(scan) == MODEL.locate_many([scan])[0] == MODEL.locate({AP: -50})


@pytest.mark.parametrize(
    ("scan", "message"),
    [
        ([{"mac": AP, "rssi": -40}], r"needs the keys 'bssid' and 'rssi', but one has \['mac', "),
        ([{"bssid": AP, "rssi": -40}, {"bssid": AP}], "needs the keys"),
        ([{"bssid": AP, "rssi": -40}, AP], "one is a str"),
        ([{"bssid": AP, "rssi": "loud"}], "not a number"),
        ([{"bssid": 7, "rssi": -40}], "not a string"),
    ],
)
def test_a_malformed_record_is_refused(scan, message):
    with pytest.raises(fastloc.InputError, match=message):
        MODEL.locate(scan)
    with pytest.raises(fastloc.InputError, match=message):
        MODEL.locate_many([scan])


def test_one_scan_of_records_is_not_taken_for_many_scans():
    with pytest.raises(fastloc.InputError, match="call locate"):
        MODEL.locate_many(records(SCANS[0]))


JSON = st.recursive(
    st.none() | st.integers(-99, 99) | st.floats() | st.sampled_from([AP, "", "-40"]),
    lambda values: (
        st.lists(values, max_size=3)
        | st.dictionaries(st.sampled_from(["bssid", "rssi", "level", AP]), values)
    ),
    max_leaves=8,
)


@given(JSON)
def test_any_json_gives_a_fix_or_an_input_error(scan):
    for call in MODEL.locate, MODEL.locate_many, fastloc.Tracker(MODEL).update:
        with suppress(fastloc.InputError):
            assert call(scan) is not None


def test_a_fix_survives_json():
    fix = MODEL.locate(SCANS[0])
    assert fastloc.Fix(**json.loads(json.dumps(fix.as_dict(), allow_nan=False))) == fix
