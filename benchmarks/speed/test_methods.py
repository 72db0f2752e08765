"""Every method's training, single fix and batch: `pytest benchmarks/speed/test_methods.py`."""

from functools import cache
from itertools import cycle

import pytest

import fastloc
from fastloc.methods import METHODS
from fastloc.study.cost.timing import varied_requests

SURVEY, TEST = fastloc.simulate(240, 20, rooms=30, floors=2, test_points=200)

pytestmark = pytest.mark.parametrize("method", METHODS)


@cache
def trained(method):
    return fastloc.train(SURVEY, method)


@pytest.mark.benchmark(group="train")
def test_train(benchmark, method):
    first = trained(method)  # which also compiles the trainer
    again = benchmark.pedantic(fastloc.train, (SURVEY, method), rounds=3)
    benchmark.extra_info.update(bytes=again.size, mean_error=fastloc.evaluate(again, TEST).mean)
    assert again.to_bytes() == first.to_bytes()


@pytest.mark.benchmark(group="one fix from a dict", max_time=0.2)
def test_locate(benchmark, method):
    locate, requests = trained(method).locate, cycle(varied_requests(TEST, 1))
    assert benchmark(lambda: locate(*next(requests))).matched_aps


@pytest.mark.benchmark(group=f"a batch of {len(TEST):,} scans", max_time=0.2)
def test_locate_many(benchmark, method):
    assert len(benchmark(trained(method).locate_many, TEST)) == len(TEST)
