"""Write files atomically, so that a failure leaves the old contents in place."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from fastloc.base.errors import InputError
from fastloc.base.signals import cleanup_before_termination

PathLike = str | os.PathLike[str]


@contextmanager
def atomic_writer(path: PathLike) -> Iterator[BinaryIO]:
    """Open a temporary binary file, which replaces `path` if the block raises no error."""
    target = Path(path).resolve()
    temporary = target.parent / f".fastloc-{os.urandom(8).hex()}.tmp"
    with cleanup_before_termination():
        try:
            if target.exists() and not target.is_file():
                raise InputError(f"{path}: is not a regular file; give the name of a file to write")
            with temporary.open("xb") as file:
                if target.exists():
                    temporary.chmod(target.stat().st_mode)
                yield file
                file.flush()
                os.fsync(file.fileno())
            temporary.replace(target)
        except OSError as error:
            raise InputError(f"{path}: cannot be written ({error.strerror or error})") from error
        finally:
            with suppress(OSError):
                temporary.unlink()


def write_atomically(path: PathLike, content: bytes | str) -> None:
    """Replace the contents of a file. Text is written as UTF-8."""
    with atomic_writer(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)


def make_folder(path: PathLike) -> Path:
    """Create a folder and its parents, unless they exist."""
    try:
        Path(path).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot create this folder ({error.strerror})") from error
    return Path(path)
