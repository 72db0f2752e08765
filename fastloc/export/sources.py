"""An export's files: the templates filled in for one model, and the runtime beside them.

The tree under templates/ is the export's own. NAME in a file's name stands for the model's, and
a file with PATH in its name is written once for each x86 path.
"""

import re
from collections.abc import Sequence
from typing import Any

import jinja2

from fastloc import __version__
from fastloc.compiler.compiled_forest import CompiledForest
from fastloc.export import literals, runtime
from fastloc.export.sizes import scratch_of
from fastloc.export.vectors import made_up_rows, made_up_windows
from fastloc.model import Model

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("fastloc.export"),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    keep_trailing_newline=True,
)
_TEMPLATES.filters.update(text=literals.text, number=literals.number, words=literals.words)


def render(model: Model | CompiledForest, name: str, engines: Sequence[str]) -> dict[str, bytes]:
    """Each file's contents, by its path in the folder."""
    if isinstance(model, Model):
        kind, entry_points, facts = "locator", ["floc_locate.h", "floc_open.h"], _of_locator(model)
    else:
        kind, entry_points, facts = "table", ["floc_predict.h"], _of_table(model)
    parts = ("", "_image", *(f"_{path}" for path in runtime.X86_PATHS))
    facts |= {
        "model": model,
        "name": name,
        "table": kind == "table",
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
                text = _TEMPLATES.get_template(template).render(facts, path=path)
                files[target.replace("PATH", path).replace("NAME", name)] = text
    return {target: text.encode() for target, text in files.items()}


def _of_locator(model: Model) -> dict[str, Any]:
    return {
        "example": "examples/locate/locate.c",
        "vectors": made_up_windows(model),
        "millimetre": (1e-3 / model.frame.metres_per_unit[:2]).tolist(),
        "decimals": 7 if model.degrees else 2,
    }


def _of_table(forest: CompiledForest) -> dict[str, Any]:
    return {
        "example": "examples/predict/predict.c",
        "vectors": made_up_rows(forest),
        "classes": forest.note["classes"],
    }
