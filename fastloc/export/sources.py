"""Render an export's files: its templates, and a copy of the runtime.

In a template's name, NAME becomes the export's name. A template with PATH in its name is written
once for each x86 path. Templates include those in parts/, which are not files of their own.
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

ABI_VERSION = 1  # raise it when a type or a call of the library changes, but not for a new call

# The folders of templates/ that each kind of export has. A model's is the library plus its array.
_GROUPS = {
    "runtime": ("common", "library", "runtime"),
    "model": ("common", "library", "embedded", "model"),
    "forest": ("common", "embedded", "forest"),
}
_LIBRARY_HEADERS = ("floc_locate.h", "floc_open.h", "floc_track.h")

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("fastloc.export"),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    keep_trailing_newline=True,
)
_TEMPLATES.filters.update(text=literals.text, number=literals.number, words=literals.words)

Files = dict[str, bytes]  # each file's content, by its path in the export


def render_runtime() -> Files:
    """The files of libfastloc."""
    context = {"name": "fastloc", "package": "fastloc", "example": "examples/locate/locate.c"}
    return _render("runtime", _LIBRARY_HEADERS, runtime.engines(), context)


def render(
    model: Model | CompiledForest, name: str, engines: Sequence[str], section: str | None
) -> Files:
    """The files of a model's export."""
    context = {
        "name": name,
        "package": f"fastloc_{name}",
        "model": model,
        "section": section,
        "method": re.sub(r"[^\w-]", "_", str(model.note.get("method")), flags=re.ASCII),
        "scratch": scratch_of(model),
    }
    if isinstance(model, Model):
        return _render("model", _LIBRARY_HEADERS, engines, context | _model_context(model))
    return _render("forest", ["floc_predict.h"], engines, context | _forest_context(model))


def _render(
    kind: str, entry_points: Sequence[str], engines: Sequence[str], context: dict[str, Any]
) -> Files:
    name, paths = context["name"], runtime.x86_paths()
    headers = runtime.headers(entry_points, engines)
    templates = {}
    for template in _TEMPLATES.list_templates():
        group, target = template.removesuffix(".j2").split("/", 1)
        if group in _GROUPS[kind]:
            for path in paths if "PATH" in target else [""]:
                templates[target.replace("PATH", path).replace("NAME", name)] = template, path
    context = context | {
        "kind": kind,
        "version": __version__,
        "abi_version": ABI_VERSION,
        "engines": engines,
        "paths": paths,
        "headers": headers,
        "sources": sorted(target for target in templates if re.fullmatch(r"src/\w+\.c", target)),
    }

    files = {f"src/runtime/{header}": text for header, text in sorted(headers.items())}
    for target, (template, path) in templates.items():
        files[target] = _TEMPLATES.get_template(template).render(context, path=path)
    return {target: text.encode() for target, text in files.items()}


def _model_context(model: Model) -> dict[str, Any]:
    return {
        "example": "examples/locate/locate.c",
        "vectors": synthetic_windows(model),
        "millimetre": (1e-3 / model.frame.metres_per_unit[:2]).tolist(),
        "decimals": 7 if model.degrees else 2,
    }


def _forest_context(forest: CompiledForest) -> dict[str, Any]:
    vectors = synthetic_rows(forest)
    first_rows = [vector.row for vector in vectors[:4]]
    return {
        "example": "examples/predict/predict.c",
        "vectors": vectors,
        "probabilities": forest._has_probabilities and forest.predict_proba(first_rows).tolist(),
        "classes": forest.note["classes"],
    }
