import pytest


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """An empty folder that is the whole PATH, on a system that is not macOS."""
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr("fastloc.survey.live.corewlan.CoreWlan.is_available", lambda: False)
    return tmp_path
