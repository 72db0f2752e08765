import pytest

import fastloc


@pytest.fixture
def read(tmp_path):
    """Reads text or bytes, from a file whose name gives nothing away."""

    def read(content, name="survey", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return fastloc.read(path, **options)

    return read


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr("fastloc.survey.readers.file.BLOCK_BYTES", 1024)
