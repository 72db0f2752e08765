"""The dependencies, and the messages of an install that lacks them."""

import ast
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from fastloc.base.packages import PACKAGES, explain_missing_packages

ROOT = Path(__file__).parents[2]

# Makes the dependencies look absent. .ci/check-package runs the same script in a real install.
HIDE_DEPENDENCIES = """
import runpy, sys
from fastloc.base.packages import PACKAGES

sys.modules.update(dict.fromkeys(PACKAGES.keys() - {"numpy"}))
del sys.argv[0]
runpy.run_path(sys.argv[0], run_name="__main__")
"""


def imported_modules():
    for file in (ROOT / "fastloc").rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield node.module


def test_the_declared_dependencies_are_those_that_the_code_imports():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    declared = project["dependencies"] + project["optional-dependencies"]["xgboost"]
    assert {re.match(r"[\w-]+", line)[0] for line in declared} == set(PACKAGES.values())
    imported = {name.partition(".")[0] for name in imported_modules()} - sys.stdlib_module_names
    assert imported - {"fastloc", "fastloc_ext", "distributed"} == PACKAGES.keys()


def test_inference_needs_only_numpy_and_other_calls_say_what_to_install():
    script, models = ROOT / ".ci/numpy_only.py", ROOT / "tests/golden/models"
    command = [sys.executable, "-c", HIDE_DEPENDENCIES, script, models]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_a_missing_module_that_is_no_dependency_is_left_alone():
    with pytest.raises(ModuleNotFoundError, match="No module named"), explain_missing_packages():
        import a_module_of_the_user  # noqa: F401
