"""Run an experiment, and store its rows as CSV.

An experiment is a function that yields rows, as dicts. A column's name ends in its unit: `_s`, `_m`
or `_bytes`. If the function has a parameter, it takes the values of the first column to measure.
"""

import csv
import io
import multiprocessing
import os
import pkgutil
import tempfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir

import numpy as np

from fastloc.base.files import write_atomically


def measure(experiment, only=()):
    """Run `module:function` in a new process, so that no experiment affects the next."""
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_run_in_empty_folder, experiment, only).result()


def _run_in_empty_folder(experiment, only):
    function, rows = pkgutil.resolve_name(f"benchmarks.{experiment}"), []
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for row in function(only) if only else function():
            rows.append(row)
            print(*(f"{name}={_cell(value)}" for name, value in row.items()), sep="  ", flush=True)
    return rows


def save(file, rows, keep_others=False):
    """Write the rows. `keep_others` keeps the old rows whose first column has another value."""
    rows = [{name: _cell(value) for name, value in row.items()} for row in rows]
    if keep_others and file.exists():
        old_rows = csv.DictReader(io.StringIO(file.read_text("utf-8")))
        groups = _by_first_column(old_rows) | _by_first_column(rows)
        rows = [row for group in groups.values() for row in group]
    text = io.StringIO()
    columns = dict.fromkeys(name for row in rows for name in row)
    writer = csv.DictWriter(text, columns, lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    file.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(file, text.getvalue())


def _by_first_column(rows):
    groups = {}
    for row in rows:
        groups.setdefault(next(iter(row.values())), []).append(row)
    return groups


def _cell(value):
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else f"{value:.4g}"
    return "" if value is None else str(value)
