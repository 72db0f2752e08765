"""A model as a folder of C99 for microcontrollers, phones, servers and browsers."""

from pathlib import Path
from typing import NamedTuple

from fastloc.base.checks import check_positive
from fastloc.base.errors import InputError, ModelError, UnsuitableError
from fastloc.base.files import PathLike
from fastloc.compiler.compiled_forest import CompiledForest
from fastloc.compiler.image import read_image
from fastloc.export import literals, runtime
from fastloc.export.folder import write_folder
from fastloc.export.sizes import Sizes, sizes_of
from fastloc.export.sources import render
from fastloc.model import Model


class Export(NamedTuple):
    name: str  # starts each C name
    header: Path
    sizes: Sizes
    kept: list[str]  # edited files that were left as they are


def export_c(
    model: Model | CompiledForest,
    folder: PathLike,
    *,
    name: str | None = None,
    max_kb: float | None = None,
    all_engines: bool = False,
    force: bool = False,
) -> Export:
    """Write a model, or a forest from `fastloc.compile`, as C sources.

    `name` defaults to the folder's. `max_kb` caps the model's size, as it does in `train`.
    `all_engines` lets the program open a model of any method later. Without `force`, an export
    that would overwrite a file of yours, or your edit to one of its own, changes nothing.
    """
    if not isinstance(model, Model | CompiledForest):
        raise InputError(
            f"a {type(model).__name__} cannot be exported; give a model from fastloc.train, "
            "or trees from fastloc.compile with a native back end"
        )
    folder = Path(folder)
    if name is None:
        name = literals.identifier_like(folder.resolve().name)
    _check_budget(model, max_kb)
    _check_labels(model)
    engines = _engines_of(model, all_engines)
    kept = write_folder(folder, render(model, literals.identifier(name), engines), force=force)
    return Export(name, folder / "src" / f"fastloc_{name}.h", sizes_of(model, engines), kept)


def _engines_of(model: Model | CompiledForest, everything: bool) -> list[str]:
    if isinstance(model, CompiledForest):
        return ["FOREST"]
    used = {kind.name for kind in model.step_kinds}
    return [engine for engine in runtime.engines() if everything or engine in used]


def _check_budget(model: Model | CompiledForest, max_kb: float | None) -> None:
    if max_kb is not None:
        check_positive("max_kb", max_kb)
    if max_kb is not None and model.size > max_kb * 1024:
        is_table = isinstance(model, CompiledForest)
        cure = "fit fewer or shallower trees" if is_table else f"train with --max-kb {max_kb:g}"
        raise UnsuitableError(
            f"the model takes {model.size / 1024:,.1f} KB, over its budget of {max_kb:g} KB; {cure}"
        )


def _check_labels(model: Model | CompiledForest) -> None:
    for label in model.labels if isinstance(model, Model) else model.note["classes"] or ():
        if "\0" in str(label):
            raise UnsuitableError(f"C would cut the label {label!r} at its zero byte; rename it")


def load_any(path: PathLike) -> Model | CompiledForest:
    """Open a model file of either kind."""
    image = read_image(path)
    try:
        return CompiledForest(image, name=str(path))
    except ModelError:
        return Model(image, name=str(path))
