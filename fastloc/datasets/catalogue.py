"""What is known about each named data set, from catalogue.toml."""

import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple


class Dataset(NamedTuple):
    """A public data set. `fastloc.datasets.describe` returns one.

    Attributes
    ----------
    name : str
        The name to give to `load`.
    citation, licence : str
        How to credit its authors, and their terms of use.
    source : str
        The address at which its files are published.
    files : sequence of str
        The original file names.
    sha256 : sequence of str
        Each file's checksum. It is empty for a data set that you must get yourself.
    """

    name: str
    citation: str
    licence: str
    source: str
    files: Sequence[str]
    sha256: Sequence[str] = ()

    @property
    def credit(self) -> str:
        """The citation and the licence, as one line."""
        return f"{self.name}: {self.citation}. Licence: {self.licence}."


CATALOGUE = {
    name: Dataset(name, **facts)
    for name, facts in tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8")).items()
}
