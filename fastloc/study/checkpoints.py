"""Save each finished run, so that an interrupted study can resume."""

import hashlib
import json
from pathlib import Path

from fastloc.base.files import PathLike, make_folder, write_atomically
from fastloc.model import Model, load
from fastloc.study.external.sources import fastloc_hash
from fastloc.study.runs import Row, Run


class Checkpoints:
    """A folder of finished runs. Each has a JSON file, and a model file until it is timed."""

    def __init__(self, folder: PathLike) -> None:
        self._folder, self._fastloc = make_folder(folder), fastloc_hash()

    def load(self, cache_key: str) -> Run | None:
        """Return the saved run, or None if it is absent or damaged."""
        row_file, model_file = self._files(cache_key)
        try:
            row = Row.from_dict(json.loads(row_file.read_bytes()))
            return Run(row, None if row.cost else load(model_file))
        except (OSError, ValueError, TypeError, KeyError):
            return None

    def save(self, cache_key: str, run: Run) -> None:
        """Save a run, unless it failed."""
        if run.row.failure:  # the cause may be temporary, so a resumed study tries again
            return
        row_file, model_file = self._files(cache_key)
        if isinstance(run.model, Model):
            run.model.save(model_file)
        write_atomically(row_file, json.dumps(run.row.as_dict()))
        if run.row.cost:
            model_file.unlink(missing_ok=True)

    def _files(self, cache_key: str) -> tuple[Path, Path]:
        name = hashlib.sha256(f"{self._fastloc} {cache_key}".encode()).hexdigest()[:32]
        return self._folder / f"{name}.json", self._folder / f"{name}.floc"
