import multiprocessing
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from types import MappingProxyType

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastloc
from fastloc.compiler.steps import Features, HeadingFeatures, LevelFeatures
from fastloc.methods.fitting import features_of

SURVEY, TEST = fastloc.simulate(points=30, aps=40, floors=2, per_point=8, test_points=12)
NAMES = [f"00:0a:bf:b1:97:{at:02x}" for at in range(39)] + ["Café Wi-Fi"]
SURVEY, TEST = SURVEY.replace(aps=NAMES), TEST.replace(aps=NAMES)
SCANS = [TEST.scan(at) for at in range(len(TEST))]


@pytest.fixture(scope="module", params=["knn", "bagged-c45"])
def model(request):
    return fastloc.train(SURVEY, request.param)


def test_every_form_of_a_scan_gives_the_same_fix(model):
    scan, row = SCANS[0], TEST.rss[0]
    forms = [
        dict(reversed(scan.items())),
        dict.fromkeys(NAMES) | scan,
        {name: np.float32(level) for name, level in scan.items()},
        MappingProxyType(scan),
        pd.Series(scan),
        [scan],
        (scan, scan),
        row,
        row.astype(float),
        row.tolist(),
        np.repeat(row, 2)[::2],
        np.ma.masked_equal(np.nan_to_num(row, nan=0), 0),
        TEST.rss[[0, 0]],
    ]
    assert [model.locate(form, 10) for form in forms] == [model.locate(scan, 10)] * len(forms)


def test_every_form_of_a_batch_gives_the_same_fixes(model):
    expected = [
        model.locate(scan, heading) for scan, heading in zip(SCANS, TEST.heading, strict=True)
    ]
    assert list(model.locate_many(TEST)) == expected
    assert list(model.locate_many(TEST.with_aps(NAMES[::-1]))) == expected
    frame = pd.DataFrame(TEST.rss, columns=NAMES)[NAMES[::-1]]
    for form in (TEST.rss, np.asfortranarray(TEST.rss, float), frame, SCANS):
        assert list(model.locate_many(form, TEST.heading)) == expected


def test_fixes_hold_the_same_fields_as_arrays(model):
    fixes = model.locate_many([*SCANS[:5], {}])
    for name in ("x", "y", "floor", "zone", "known", "matched_aps"):
        values = [None if value != value else value for value in getattr(fixes, name).tolist()]
        assert values == [getattr(fix, name) for fix in fixes]
    assert fixes.building is None
    assert len(model.locate_many(TEST.rss[:0])) == len(model.locate_many([])) == 0


def test_windows_in_a_batch_are_those_of_single_calls(model):
    expected = [
        model.locate(SCANS[first:end], TEST.heading[end - 1])
        for first, end in zip(*TEST.windows(4), strict=True)
    ]
    assert list(model.locate_many(TEST, window=4)) == expected
    sliding = [model.locate(SCANS[at : at + 4]) for at in range(6)]
    assert list(model.locate_many(SCANS[:9], window=4)) == sliding
    assert list(model.locate_many(TEST.rss[:9], window=4)) == sliding


@given(st.integers(0, 999), st.integers(1, 6))
def test_a_window_is_averaged_over_the_scans_that_heard_each_ap(seed, size):
    rng = np.random.default_rng(seed)
    rss = np.where(rng.random((size, 70)) < 0.6, np.nan, rng.integers(-95, -30, (size, 70)))
    means = features_of(fastloc.Survey(rss), Features(70, [LevelFeatures()]), size).to_dense()
    expected = np.ma.masked_invalid(rss).mean(axis=0).filled(np.nan)
    np.testing.assert_array_equal(means[0], expected.astype(np.float32))


def test_headings_round_to_the_nearest_45_degrees():
    sectors = {
        0: 0,
        22.4: 0,
        22.5: 1,
        78: 2,
        337.4: 7,
        337.5: 0,
        360: 0,
        -22.5: 0,
        -22.6: 7,
        765: 1,
    }
    survey = fastloc.Survey(np.full((len(sectors), 1), -50), heading=list(sectors))
    assert features_of(survey, Features(1, [HeadingFeatures()])).values.tolist() == list(
        sectors.values()
    )


@pytest.mark.parametrize(
    "spell",
    [
        str.upper,
        lambda name: name.replace(":", "-"),
        lambda name: name.replace(":", ""),
        lambda name: f" {name}\n",
        lambda name: name.replace("00:0a", "0:a"),
        lambda name: name.replace("00:0a:bf:b1:97:", "000a.bfb1.97"),
    ],
)
def test_bssids_match_in_any_spelling(model, spell):
    scan = dict.fromkeys(NAMES[:39], -60.0) | SCANS[0]
    scan.pop(NAMES[39], None)
    assert model.locate({spell(name): level for name, level in scan.items()}) == model.locate(scan)


def test_unknown_aps_are_ignored_and_counted(model):
    fix = model.locate(SCANS[0] | {"ff:ff:ff:00:00:01": -30, "guest": -31, "\ud800": -32})
    assert fix == model.locate(SCANS[0]).replace(unknown_aps=3)
    assert model.locate({"CAFé wi-fi": -50}).matched_aps == 1


@pytest.mark.parametrize("scan", [{}, [], {"guest": -40}, np.full(40, np.nan)])
def test_a_scan_with_no_known_ap_has_no_position(model, scan):
    fix = model.locate(scan)
    assert (fix.known, fix.x, fix.y, fix.zone, fix.floor) == (False, None, None, None, None)


@pytest.mark.parametrize(
    "scan",
    [
        {NAMES[0]: 70},
        {NAMES[0]: -np.inf},
        {NAMES[0]: "-50"},
        {NAMES[0]: 10**400},
        {1: -50},
        [SCANS[0], 3],
        np.zeros(39),
        np.zeros((2, 2, 40)),
        "scan",
        None,
    ],
)
def test_a_malformed_scan_is_refused(model, scan):
    with pytest.raises(fastloc.InputError):
        model.locate(scan)
    with pytest.raises(fastloc.InputError):
        model.locate_many([scan])


@pytest.mark.parametrize("heading", ["north", np.inf, 1e30, [1, 2]])
def test_a_malformed_heading_is_refused(model, heading):
    with pytest.raises(fastloc.InputError, match="heading"):
        model.locate(SCANS[0], heading)
    with pytest.raises(fastloc.InputError, match="heading"):
        model.locate_many(TEST, heading)


def test_threads_share_a_model(model):
    rng = np.random.default_rng(0)
    tables = [TEST.rss[rng.integers(len(TEST), size=2500)] for _ in range(8)]
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(lambda table: model.locate_many(table, threads=2).x, tables))
    np.testing.assert_array_equal(together, [model.locate_many(table).x for table in tables])


def mean_x(model):
    return model.locate_many(np.tile(TEST.rss, (30, 1)), threads=2).x.mean()


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
def test_a_forked_child_can_use_threads_too(model):
    expected = mean_x(model)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(mean_x, [model]).get(timeout=30) == expected


def test_a_fix_survives_a_pickle(model):
    fix = model.locate(SCANS[0])
    assert pickle.loads(pickle.dumps(fix)) == fix


def test_loading_and_locating_import_no_heavy_library(model, tmp_path):
    model.save(tmp_path / "site.floc")
    script = "import fastloc, sys; fastloc.load(sys.argv[1]).locate({}); print(*sys.modules)"
    modules = subprocess.check_output(
        [sys.executable, "-c", script, tmp_path / "site.floc"], text=True
    )
    assert not {"numba", "sklearn", "scipy", "polars", "matplotlib", "rich"} & set(modules.split())


class TestManyFixes:
    survey, test = fastloc.simulate(12, 6, rooms=3, test_points=3)
    model = fastloc.train(survey, "knn")

    def test_a_slice_or_a_mask_chooses_fixes(self):
        fixes = self.model.locate_many(self.test)
        assert list(fixes[3:9]) == list(fixes)[3:9]
        assert set(fixes[fixes.zone == fixes[0].zone].zone) == {fixes[0].zone}

    def test_scans_may_come_from_a_generator(self):
        fixes = self.model.locate_many(self.test.scan(at) for at in range(3))
        assert list(fixes) == list(self.model.locate_many(self.test[:3]))

    def test_each_call_points_to_the_other(self):
        with pytest.raises(fastloc.InputError, match="to locate_many"):
            self.model.locate(self.test)
        with pytest.raises(fastloc.InputError, match="for one scan, call locate"):
            self.model.locate_many(self.test.scan(0))

    def test_a_place_is_listed_once_however_many_scans_it_has(self):
        assert self.model.places.size == 12
