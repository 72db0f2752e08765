import pytest

import fastloc


@pytest.fixture(params=["python", "polars"])
def read(tmp_path, request, monkeypatch):
    """Reads text or bytes with and without Polars, from a file whose name gives nothing away."""
    if request.param == "polars":
        monkeypatch.setattr("fastloc.survey.readers.formats.delimited.SMALL_BLOCK", 0)
        monkeypatch.setattr("fastloc.survey.readers.formats.json_lines.SMALL_BLOCK", 0)

    def read(content, name="survey", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return fastloc.read(path, **options)

    return read


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr("fastloc.survey.readers.file.BLOCK_BYTES", 1024)
