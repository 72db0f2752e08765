import errno
import os
import pickle
import zlib

import numpy as np
import pytest

import fastloc
from fastloc.compiler.records import CHECKSUM_START, HEADER

SURVEY = fastloc.Survey(
    [[-40, -70, np.nan], [-70, -40, -80], [np.nan, -60, -45]] * 3,
    aps=["Zebra", "00-11-22-33-44-55", "ap"],
    position=[[4864745.123, -7691.456], [4864750.5, -7680.25], [4864760.75, -7670.5]] * 3,
    zone=['the "lab" */', "台所", 7] * 3,
    building=["7", 7, None] * 3,
    floor=[-1, 0, 12] * 3,
    heading=[0, 90, 180] * 3,
)


@pytest.fixture(scope="module", params=["c45", "knn", "horus"])
def image(request):
    return fastloc.train(SURVEY, request.param).to_bytes()


def resealed(image):
    checksum = zlib.adler32(image[CHECKSUM_START:]).to_bytes(4, "little")
    return bytes(image[: CHECKSUM_START - 4] + checksum + image[CHECKSUM_START:])


def test_names_labels_and_large_coordinates_survive_a_file(tmp_path):
    fastloc.train(SURVEY, "knn", k=1).save(tmp_path / "site.floc")
    model = fastloc.load(tmp_path / "site.floc")
    fixes = model.locate_many(SURVEY)
    assert model.aps == ("Zebra", "00:11:22:33:44:55", "ap")
    for field in ("zone", "building", "floor"):
        assert getattr(fixes, field).tolist() == getattr(SURVEY, field).tolist()
    np.testing.assert_allclose(fixes.position, SURVEY.position, rtol=0, atol=1e-5)
    assert model.note["settings"]["k"] == 1
    assert pickle.loads(pickle.dumps(model)).to_bytes() == model.to_bytes()


def test_degrees_come_back_as_degrees():
    position = np.array([[33.41071, 35.14471], [33.41092, 35.14488], [33.41055, 35.14502]] * 3)
    model = fastloc.train(SURVEY.replace(position=position, degrees=True), "knn", k=1)
    np.testing.assert_allclose(model.locate_many(SURVEY).position, position, rtol=0, atol=1e-9)


def test_an_image_cut_at_any_length_is_refused(image):
    for length in range(len(image)):
        with pytest.raises(fastloc.ModelError):
            fastloc.Model(image[:length])


def test_any_changed_byte_is_refused(image):
    for at in range(len(image)):
        with pytest.raises(fastloc.ModelError):
            fastloc.Model(image[:at] + bytes([image[at] ^ 0x10]) + image[at + 1 :])


def test_a_bad_word_behind_a_good_checksum_is_refused_or_harmless(image):
    refused = 0
    for at in range(CHECKSUM_START, len(image) - 3, 4):
        was = int.from_bytes(image[at : at + 4], "little")
        for word in (0, 0x7FFFFFFF, 0xFFFFFFFF, was + 1, was + 256, was ^ 1 << 31):
            damaged = image[:at] + (word % 2**32).to_bytes(4, "little") + image[at + 4 :]
            try:
                model = fastloc.Model(resealed(damaged))
            except fastloc.ModelError:
                refused += 1
            else:
                assert len(list(model.locate_many(SURVEY.rss))) == len(SURVEY)
    assert refused > HEADER.itemsize


def test_a_newer_format_says_to_upgrade(image):
    with pytest.raises(fastloc.ModelError, match="upgrade"):
        fastloc.Model(image[:4] + (3).to_bytes(4, "little") + image[8:])


def test_a_pickle_is_refused_unopened(tmp_path):
    class Marker:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "opened"),)

    (tmp_path / "model.pkl").write_bytes(pickle.dumps(Marker()))
    with pytest.raises(fastloc.ModelError, match=r"model\.pkl is not a fastloc model"):
        fastloc.load(tmp_path / "model.pkl")
    assert not (tmp_path / "opened").exists()


@pytest.mark.parametrize("name", ["absent.floc", "."])
def test_an_unreadable_path_is_named(tmp_path, name):
    with pytest.raises(fastloc.ModelError, match="cannot be read"):
        fastloc.load(tmp_path / name)


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge.floc").open("wb") as file:
        file.write(b"FLOC")
        file.truncate(3 << 30)
    with pytest.raises(fastloc.ModelError, match="limit"):
        fastloc.load(tmp_path / "huge.floc")


def test_a_full_disk_leaves_the_old_model(image, tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    (tmp_path / "site.floc").write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(fastloc.FastlocError, match="No space left"):
        fastloc.Model(image).save(tmp_path / "site.floc")
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [
        ("site.floc", b"old")
    ]
