"""Public data sets by name, with their official splits into training and test scans."""

from fastloc.base.errors import InputError
from fastloc.base.packages import explain_missing_packages
from fastloc.base.text import quoted
from fastloc.datasets.catalogue import CATALOGUE, Dataset
from fastloc.survey.survey import Survey

__all__ = ["Dataset", "describe", "load", "names"]


def names(*, include_manual: bool = False) -> list[str]:
    """List the data sets that `load` can download.

    Parameters
    ----------
    include_manual : bool, default False
        Also list those whose files you must get yourself, such as "mannheim".

    Returns
    -------
    list of str
    """
    return [name for name, dataset in CATALOGUE.items() if dataset.sha256 or include_manual]


def describe(name: str) -> Dataset:
    """Return a data set's citation, licence and files, without loading it.

    Parameters
    ----------
    name : str
        The data set's name, in upper or lower case.

    Returns
    -------
    Dataset
    """
    if (dataset := CATALOGUE.get(str(name).lower())) is None:
        raise InputError(f"there is no data set {quoted(name)}; choose from {', '.join(CATALOGUE)}")
    return dataset


@explain_missing_packages()
def load(name: str, *, download: bool = True) -> tuple[Survey, Survey]:
    """Load a data set from its original files.

    It looks for them in the folder `FASTLOC_DATA` and its `originals` folder, then in the cache.
    Only then does it download them. Their checksums are verified every time.

    Parameters
    ----------
    name : str
        One of `names()`, such as "tut1".
    download : bool, default True
        Whether to download a file that is missing.

    Returns
    -------
    train, test : Survey
        The official split. Their `notes` have the citation and the licence.

    Raises
    ------
    InputError
        If a file is missing and cannot be downloaded, or differs from the published one. The
        message says where to get it and where to put it.
    """
    from fastloc.datasets.files import fetch
    from fastloc.datasets.formats import read_splits

    dataset = describe(name)
    paths = [fetch(dataset, file, download) for file in dataset.files]
    train, test = (part.replace(notes=[dataset.credit]) for part in read_splits(paths))
    return train, test
