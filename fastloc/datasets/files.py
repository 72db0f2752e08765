"""Find a data set's files on this machine, or download them."""

import gzip
import hashlib
import os
import zlib
from itertools import product
from pathlib import Path

import pooch

from fastloc.base.errors import InputError
from fastloc.base.files import make_folder
from fastloc.base.progress import log
from fastloc.datasets.catalogue import Dataset


def cache_folder() -> Path:
    """Return the folder for downloads."""
    return Path(os.environ.get("FASTLOC_CACHE") or pooch.os_cache("fastloc")).expanduser()


def data_folder() -> Path:
    """Return the folder in which the user keeps data sets. The default is the cache."""
    return Path(os.environ.get("FASTLOC_DATA") or cache_folder()).expanduser()


def fetch(dataset: Dataset, file: str, download: bool) -> Path:
    """Return the path of a file, after checking its checksum if it has one."""
    sha256 = dataset.sha256[dataset.files.index(file)] if dataset.sha256 else None
    roots, folders = (data_folder(), cache_folder()), ("", "originals", dataset.name)
    for root, folder, suffix in product(roots, folders, ("", ".gz")):
        if (path := root / folder / f"{file}{suffix}").is_file():
            if sha256 is None or _checksum(path) == sha256:
                return path
            if path != cache_folder() / file:  # only our own download may be replaced
                raise InputError(
                    f"{path}: is not the published {file}, as its checksum differs; replace it "
                    "with the original, or open it with fastloc.read"
                )
    source = os.environ.get("FASTLOC_MIRROR") or dataset.source
    if sha256 is None or not download or source == "none":
        raise InputError(f"{dataset.name} is not on this machine; {_advice(dataset)}")
    log.info(f"Downloading {file}. Please cite {dataset.credit}")
    url, cache = f"{source.rstrip('/')}/{file}", make_folder(cache_folder())
    try:
        return Path(pooch.create(cache, "", registry={file: sha256}, urls={file: url}).fetch(file))
    except OSError as error:
        cause = f"could not be downloaded ({type(error).__name__})"
        raise InputError(f"{url}: {cause}; {_advice(dataset)}") from error
    except ValueError as error:
        cause = "gave a file with the wrong checksum, which was discarded"
        raise InputError(f"{url}: {cause}; {_advice(dataset)}") from error


def _checksum(path: Path) -> str | None:
    try:
        content = path.read_bytes()
        content = gzip.decompress(content) if path.suffix == ".gz" else content
    except (OSError, EOFError, zlib.error):
        return None
    return hashlib.sha256(content).hexdigest()


def _advice(dataset: Dataset) -> str:
    return (
        f"get {' and '.join(dataset.files)} from {dataset.source} and save into {data_folder()}, "
        "or set FASTLOC_DATA to the folder that you use"
    )
