import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

import fastloc

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")
os.environ.setdefault("FASTLOC_DATA", str(Path(__file__).parents[2] / "shared" / "data"))
os.environ["FASTLOC_MIRROR"] = "none"  # no test may download a data set from its real address


@pytest.fixture(scope="session", autouse=True)
def _let_children_receive_signals():
    """`nohup` and `&` ignore these signals. A child inherits that, but it inherits no handler."""
    for number in (signal.SIGINT, signal.SIGHUP) if os.name == "posix" else ():
        if signal.getsignal(number) is signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


@pytest.fixture(scope="session")
def data():
    """The folder of public surveys."""
    folder = Path(os.environ["FASTLOC_DATA"])
    if not folder.is_dir():
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop(f"no public surveys in {folder}; set FASTLOC_DATA")
    return folder


@pytest.fixture(scope="session")
def mannheim(data):
    """The boosted-trees paper's training sample, and its test scans."""
    survey, test = (
        fastloc.read(data / f"mannheim/{name}.final.trace.txt.gz") for name in ("offline", "online")
    )
    return survey.sample(per_point=80), test
