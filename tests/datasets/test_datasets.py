"""Downloads come from a server on this machine. conftest.py switches off the real addresses."""

import gzip
import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.io import savemat

import fastloc
from fastloc import datasets
from fastloc.datasets.catalogue import CATALOGUE

LEVELS = np.array([[-50, 100, 0], [100, -110, -70], [100, 100, 100]])
LABELS = np.array([[1.5, 2, 3.7, 1, 0], [4, 5, 0, 0, 0], [4, 6, 0, 0, 1]])
SOD = (
    "MAC1,MAC7,ECoord,NCoord,FloorID,BuildingID,SceneID,UserID,PhoneID,SampleTimes\r\n"
    "-44,100,858.5,919.25,4,2,1,5,4,1\r\n100,-100,859.5,919.25,4,2,3,5,6,2\r\n"
)


@pytest.fixture
def site(tmp_path, monkeypatch):
    """Small stand-ins for tut2 and hcxy on a server, and empty data and cache folders."""
    served, data, cache = folders = [tmp_path / name for name in ("served", "data", "cache")]
    for folder in folders:
        folder.mkdir()
    matrices = {"trainingMacs": LEVELS, "trainingLabels": LABELS}
    matrices |= {"testMacs": LEVELS[:2], "testLabels": LABELS[1:]}
    savemat(served / "TUT2.mat", {"database": matrices})
    for file in CATALOGUE["hcxy"].files:
        (served / file).write_bytes(SOD.encode())
    for name in "tut2", "hcxy":
        contents = [(served / file).read_bytes() for file in CATALOGUE[name].files]
        sums = [hashlib.sha256(content).hexdigest() for content in contents]
        monkeypatch.setitem(CATALOGUE, name, CATALOGUE[name]._replace(sha256=sums))
    requests = []

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

        def do_GET(self):
            requests.append(self.path)
            super().do_GET()

    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=served)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("FASTLOC_MIRROR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("FASTLOC_DATA", str(data))
        monkeypatch.setenv("FASTLOC_CACHE", str(cache))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield SimpleNamespace(served=served, data=data, cache=cache, requests=requests)
        server.shutdown()


def test_a_matlab_set_is_downloaded_once_and_read_by_its_layout(site):
    for _ in range(2):
        train, test = datasets.load("TUT2")
    assert site.requests == ["/TUT2.mat"]
    scans = [train.scan(row) for row in range(3)]
    assert scans == [{"AP001": -50, "AP003": 0}, {"AP002": -110, "AP003": -70}, {}]
    assert test.position.tolist() == [[4, 5, 0], [4, 6, 0]]
    assert (train.floor.tolist(), train.building.tolist()) == ([1, 0, 0], [0, 0, 1])
    assert "Shrestha" in train.notes[0]


def test_a_csv_set_is_read_by_its_layout(site):
    for survey in datasets.load("hcxy"):
        assert [survey.scan(0), survey.scan(1)] == [{"MAC1": -44}, {"MAC7": -100}]
        assert survey.position.tolist() == [[858.5, 919.25], [859.5, 919.25]]
        assert (survey.device.tolist(), survey.floor.tolist()) == ([4, 6], [4, 4])
        assert survey.zone is None


@pytest.mark.parametrize("path", ["TUT2.mat", "originals/TUT2.mat", "tut2/TUT2.mat.gz"])
def test_a_local_file_is_used_without_a_request(site, path):
    content, file = (site.served / "TUT2.mat").read_bytes(), site.data / path
    file.parent.mkdir(exist_ok=True)
    file.write_bytes(gzip.compress(content) if path.endswith("gz") else content)
    assert len(datasets.load("tut2")[0]) == 3
    assert not site.requests


def test_a_damaged_download_is_replaced_but_a_users_file_is_not(site):
    (site.cache / "TUT2.mat").write_bytes(b"half")
    assert len(datasets.load("tut2")[0]) == 3
    (site.data / "TUT2.mat").write_bytes(b"mine")
    with pytest.raises(fastloc.InputError, match="checksum differs"):
        datasets.load("tut2")
    assert (site.data / "TUT2.mat").read_bytes() == b"mine"


def test_a_failed_download_leaves_nothing_and_says_what_to_do(site):
    (site.served / "TUT2.mat").write_bytes(b"<html>Please log in</html>")
    for name, cause in ("tut2", "wrong checksum"), ("tut4", "could not be downloaded"):
        with pytest.raises(fastloc.InputError, match=f"{cause}.*save into {site.data}"):
            datasets.load(name)
    assert not list(site.cache.iterdir())


def test_sets_that_may_not_be_downloaded_say_where_to_get_them(site):
    with pytest.raises(fastloc.InputError, match=rf"offline.final.*c7js3p.*{site.data}"):
        datasets.load("mannheim")
    with pytest.raises(fastloc.InputError, match=r"TUT2\.mat"):
        datasets.load("tut2", download=False)
    with pytest.raises(fastloc.InputError, match="choose from dsi1"):
        datasets.load("tut9")
    assert not site.requests


def test_the_catalogue_has_the_published_addresses_and_checksums(data):
    lines = (data / "originals" / "sources.tsv").read_text().splitlines()[1:]
    assert [line.split("\t") for line in lines] == [
        [dataset.name, file, sha256, dataset.source + file]
        for dataset in map(datasets.describe, datasets.names())
        for file, sha256 in zip(dataset.files, dataset.sha256, strict=True)
    ]


@pytest.mark.parametrize("name", ["dsi1", "lib1", "tut1", "tut3"])
def test_an_original_equals_its_csv_copy(data, name):
    for survey, split in zip(datasets.load(name), ("train", "test"), strict=True):
        copy = fastloc.read(data / name / f"{split}.csv.gz")
        np.testing.assert_array_equal(survey.rss, copy.rss)
        np.testing.assert_allclose(survey.position, copy.position, atol=1e-6)
        assert [*survey.floor, *survey.building] == [*copy.floor, *copy.building]


@pytest.mark.parametrize(
    ("name", "sizes"),
    [("uji1", (19_861, 1111)), ("cetc331", (955, 840)), ("mannheim", (146_080, 6592))],
)
def test_the_official_splits_have_their_published_sizes(data, name, sizes):
    assert tuple(map(len, datasets.load(name))) == sizes
