"""Tell users of the NumPy-only install which package a call needs."""

from collections.abc import Iterator
from contextlib import contextmanager

from fastloc.base.errors import MissingPackageError

# The name to give pip for each module that fastloc depends on.
PACKAGES = {
    "chardet": "chardet",
    "click": "click",
    "cloudpickle": "cloudpickle",
    "dateutil": "python-dateutil",
    "fastexcel": "fastexcel",
    "filelock": "filelock",
    "jinja2": "jinja2",
    "joblib": "joblib",
    "llvmlite": "numba",
    "matplotlib": "matplotlib",
    "numba": "numba",
    "numpy": "numpy",
    "PIL": "pillow",
    "polars": "polars",
    "pooch": "pooch",
    "rich": "rich",
    "scipy": "scipy",
    "sklearn": "scikit-learn",
    "threadpoolctl": "threadpoolctl",
    "xgboost": "xgboost",
    "zlib_ng": "zlib-ng",
}


@contextmanager
def explain_missing_packages() -> Iterator[None]:
    """Turn the failed import of a dependency into a `MissingPackageError`.

    Use it as a decorator on each public function that imports a dependency while it runs.
    """
    try:
        yield
    except ModuleNotFoundError as error:
        package = PACKAGES.get((error.name or "").partition(".")[0])
        if package is None or isinstance(error, MissingPackageError):
            raise
        advice = f"run `pip install {package}`"
        if package != "xgboost":  # which is optional
            advice += ", or install fastloc again without --no-deps to get all its dependencies"
        raise MissingPackageError(
            f"this needs {package}, which is not installed; {advice}", name=error.name
        ) from error
