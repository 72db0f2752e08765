"""The example HTTP service, on a free port of this machine."""

import json
import os
import runpy
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from threading import Thread

import pytest

import fastloc

EXAMPLE = Path(__file__).parents[2] / "examples" / "tracking_service.py"


def rooms(*zones):
    survey = fastloc.Survey([[-40, -80], [-80, -40]], ["a", "b"], zone=zones)
    return fastloc.train(survey, "knn", k=1)


@pytest.fixture
def service(tmp_path):
    rooms("hall", "lab").save(tmp_path / "site.floc")
    with runpy.run_path(EXAMPLE)["Service"](tmp_path / "site.floc", 0) as server:
        Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def post(service, body):
    with closing(HTTPConnection(*service.server_address, timeout=10)) as connection:
        connection.request("POST", "/", body)
        response = connection.getresponse()
        return response.status, json.load(response)


def zone(service, device, ap, time):
    scan = [{"bssid": ap, "rssi": -40 - time}]
    return post(service, json.dumps({"device": device, "scan": scan, "time": 2 * time}))[1]["zone"]


def test_each_device_has_a_track_that_survives_a_new_model(service):
    for time in range(3):
        assert (zone(service, "cart", "a", time), zone(service, 7, "b", time)) == ("hall", "lab")
    rooms("hall", "attic").save(service.path)
    os.utime(service.path, (1, 1))
    assert [zone(service, "cart", "b", time) for time in (3, 4)] == ["hall", "attic"]

    service.path.write_bytes(b"half a file")
    assert zone(service, 7, "b", 5) == "attic"


@pytest.mark.parametrize(
    "body", ["", "{", "[]", '{"device": []}', '{"device": 1, "scan": {"a": 70}}']
)
def test_a_bad_request_gets_a_reason(service, body):
    status, reply = post(service, body)
    assert (status, list(reply)) == (400, ["error"])
