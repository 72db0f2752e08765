"""Render an export's files: the templates for one model, and a copy of the runtime.

An export has the files of templates/common/, and those of templates/model/ or templates/forest/.
In a file's name, NAME becomes the export's name. A file with PATH in its name is written once for
each x86 path.
"""

import re
from collections.abc import Sequence
from typing import Any

import jinja2

from fastloc import __version__
from fastloc.compiler.compiled_forest import CompiledForest
from fastloc.export import literals, runtime
from fastloc.export.sizes import scratch_of
from fastloc.export.vectors import synthetic_rows, synthetic_windows
from fastloc.model import Model

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("fastloc.export"),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    keep_trailing_newline=True,
)
_TEMPLATES.filters.update(text=literals.text, number=literals.number, words=literals.words)


def render(model: Model | CompiledForest, name: str, engines: Sequence[str]) -> dict[str, bytes]:
    """Return each file's content, by its path in the export."""
    if isinstance(model, Model):
        kind, entry_points, context = (
            "model",
            ["floc_locate.h", "floc_open.h"],
            _model_context(model),
        )
    else:
        kind, entry_points, context = "forest", ["floc_predict.h"], _forest_context(model)
    parts = ("", "_image", *(f"_{path}" for path in runtime.X86_PATHS))
    context |= {
        "model": model,
        "name": name,
        "is_forest": kind == "forest",
        "method": re.sub(r"[^\w-]", "_", str(model.note.get("method")), flags=re.ASCII),
        "version": __version__,
        "engines": engines,
        "paths": runtime.X86_PATHS,
        "sources": [f"src/{name}{part}.c" for part in parts],
        "scratch": scratch_of(model),
    }

    headers = runtime.headers(entry_points, engines)
    files = {f"src/runtime/{header}": text for header, text in sorted(headers.items())}
    for template in _TEMPLATES.list_templates(extensions=["j2"]):
        group, target = template.removesuffix(".j2").split("/", 1)
        if group in ("common", kind):
            for path in runtime.X86_PATHS if "PATH" in target else [""]:
                text = _TEMPLATES.get_template(template).render(context, path=path)
                files[target.replace("PATH", path).replace("NAME", name)] = text
    return {target: text.encode() for target, text in files.items()}


def _model_context(model: Model) -> dict[str, Any]:
    return {
        "example": "examples/locate/locate.c",
        "vectors": synthetic_windows(model),
        "millimetre": (1e-3 / model.frame.metres_per_unit[:2]).tolist(),
        "decimals": 7 if model.degrees else 2,
    }


def _forest_context(forest: CompiledForest) -> dict[str, Any]:
    return {
        "example": "examples/predict/predict.c",
        "vectors": synthetic_rows(forest),
        "classes": forest.note["classes"],
    }
