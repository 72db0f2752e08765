"""Export a model as C99 sources, for microcontrollers, phones, servers and browsers."""

from pathlib import Path
from typing import NamedTuple

from fastloc.base.checks import check_positive
from fastloc.base.errors import InputError, ModelError, UnsuitableError
from fastloc.base.files import PathLike
from fastloc.compiler.compiled_forest import CompiledForest
from fastloc.compiler.image import read_image
from fastloc.export import chips, literals, runtime
from fastloc.export.folder import write_folder
from fastloc.export.sizes import Sizes, sizes_of
from fastloc.export.sources import render, render_runtime
from fastloc.model import Model


class Export(NamedTuple):
    """What `export_c` wrote.

    Attributes
    ----------
    name : str
        The prefix of the C names.
    header : Path
        The header to include.
    sizes : Sizes
        The memory that it takes on a microcontroller, in bytes, such as `flash` and `ram`.
    kept : list of str
        The files that you had edited, and that the export left unchanged.
    measured : Measurement or None
        Of our benchmark's models of the same method that ran on the target's processor, the one
        closest in size. Its `instructions` for a fix are a guide to this model's.
    """

    name: str
    header: Path
    sizes: Sizes
    kept: list[str]
    measured: chips.Measurement | None


def export_c(
    model: Model | CompiledForest,
    folder: PathLike,
    *,
    name: str | None = None,
    max_kb: float | None = None,
    all_engines: bool = False,
    target: str = "cortex-m4",
    section: str | None = None,
    force: bool = False,
) -> Export:
    """Write a model as C99 sources, with build files, examples and a self-check.

    The sources give the same results as Python, and need no heap. Exporting to the same folder
    again replaces only the files of the earlier export.

    Parameters
    ----------
    model : Model or CompiledForest
        A model from `fastloc.train`, or a forest from `fastloc.compile`.
    folder : str or path-like
        Where to write. It is created if needed.
    name : str, optional
        The prefix of the C names, as in `name_locate`. The default comes from the folder's name.
    max_kb : float, optional
        Refuse a model that is larger than this many kilobytes.
    all_engines : bool, default=False
        Include the whole runtime, so that the program can later open a model of any method.
    target : {"cortex-m0plus", "cortex-m4", "esp32c3", "esp32", "esp8266"}, default="cortex-m4"
        The chip to estimate the sizes for. The sources are the same for all.
    section : str, optional
        The ELF section for the model's array, such as one that is linked to external flash.
    force : bool, default=False
        Overwrite your own files, and your edits to exported ones.

    Returns
    -------
    Export
        The prefix, the header's path and the sizes.

    Raises
    ------
    InputError
        If the export would overwrite your work and `force` is false. Nothing is changed then.
    UnsuitableError
        If the model is larger than `max_kb`, or needs more RAM than the target has.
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
    engines, chip = engines_of(model, all_engines), chips.chip_named(target)
    sizes = sizes_of(model, engines, chip, section)
    _check_ram(sizes, chip)
    files = render(model, literals.identifier(name), engines, section)
    kept = write_folder(folder, files, force=force)
    measured = chips.closest_run(chip, str(model.note.get("method")), model.size)
    return Export(name, folder / "src" / f"fastloc_{name}.h", sizes, kept, measured)


def export_runtime(folder: PathLike, *, force: bool = False) -> list[str]:
    """Write libfastloc: the C99 runtime with no model, which opens `.floc` files as it runs.

    Parameters
    ----------
    folder : str or path-like
        Where to write. It is created if needed. The header is `src/fastloc.h`.
    force : bool, default=False
        Overwrite your own files, and your edits to exported ones.

    Returns
    -------
    list of str
        The files that you had edited, and that the export left unchanged.

    Raises
    ------
    InputError
        If the export would overwrite your work and `force` is false. Nothing is changed then.
    """
    return write_folder(Path(folder), render_runtime(), force=force)


def engines_of(model: Model | CompiledForest, everything: bool) -> list[str]:
    """The engines to build for a model."""
    if isinstance(model, CompiledForest):
        return ["TREE_SUM" if model._is_sum else "FOREST"]
    used = {kind.name for kind in model.step_kinds}
    return [engine for engine in runtime.engines() if everything or engine in used]


def _check_budget(model: Model | CompiledForest, max_kb: float | None) -> None:
    if max_kb is not None:
        check_positive("max_kb", max_kb)
    if max_kb is not None and model.size > max_kb * 1024:
        is_forest = isinstance(model, CompiledForest)
        advice = "fit fewer or shallower trees" if is_forest else f"train with --max-kb {max_kb:g}"
        raise UnsuitableError(
            f"the model takes {model.size / 1024:,.1f} KB, over its budget of {max_kb:g} KB; "
            f"{advice}"
        )


def _check_ram(sizes: Sizes, chip: chips.Chip) -> None:
    if sizes.ram > chip.ram_kb * 1024:
        cause = ", because it would be copied there" if sizes.image_in_ram else ""
        raise UnsuitableError(
            f"the model needs {sizes.ram / 1024:,.1f} KB of RAM{cause}, but {chip.title} has "
            f"{chip.ram_kb:g} KB in all; train with a smaller --max-kb"
        )


def _check_labels(model: Model | CompiledForest) -> None:
    for label in model.labels if isinstance(model, Model) else model.note["classes"] or ():
        if "\0" in str(label):
            raise UnsuitableError(
                f"the label {label!r} has a zero byte, which ends a C string; rename it"
            )


def load_any(path: PathLike) -> Model | CompiledForest:
    """Open a saved `Model` or `CompiledForest`, whichever the file holds."""
    image = read_image(path)
    try:
        return CompiledForest(image, name=str(path))
    except ModelError:
        return Model(image, name=str(path))
