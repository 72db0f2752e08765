import pytest

from benchmarks.targets import Target
from tests.export.tools import require_working


@pytest.mark.parametrize(("in_ci", "outcome"), [("", pytest.skip), ("true", pytest.fail)])
@pytest.mark.parametrize("compiler", ["absent-cc", "cc -labsent", "cc -nostdinc"])
def test_a_broken_tool_skips_its_tests_except_in_ci(compiler, in_ci, outcome, monkeypatch):
    monkeypatch.setenv("CI", in_ci)
    with pytest.raises((pytest.skip.Exception, pytest.fail.Exception), match="install") as stop:
        require_working(Target(compiler))
    assert stop.type is outcome.Exception
