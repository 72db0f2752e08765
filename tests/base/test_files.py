import pytest

from fastloc import InputError
from fastloc.base.files import write_atomically


def test_the_longest_name_that_a_folder_takes_can_be_written(tmp_path):
    write_atomically(tmp_path / ("x" * 255), "text")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["text"]


def test_a_folder_is_refused(tmp_path):
    for folder in (tmp_path, tmp_path.anchor):
        with pytest.raises(InputError, match="not a regular file"):
            write_atomically(folder, "text")
