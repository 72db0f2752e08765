# Each target sets up what it needs in .venv, given Python 3.11 or later and a C compiler.
PYTHON ?= python3
BIN := .venv/bin
NATIVE := setup.py $(wildcard fastloc_ext/*.pyx fastloc_ext/*.px[di] fastloc_ext/*/*.[ch] fastloc_ext/*/*/*.h)

.PHONY: demo test lint docs data peers clean

demo: .venv/built
	$(BIN)/fastloc demo

test: .venv/built .venv/dev
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n auto --maxprocesses 4 --dist worksteal

lint: .venv/built .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Writes build/manual/index.html. A broken link or a bad docstring fails the build.
docs: .venv/built .venv/dev
	$(BIN)/mkdocs build

# Downloads the named data sets, for the benchmarks.
data: .venv/built
	$(BIN)/python -c "from fastloc.datasets import load, names; list(map(load, names()))"

# What the benchmarks compare with.
peers: .venv/built .venv/dev
	$(BIN)/pip install -q --group peers

clean:
	rm -rf .venv build *.egg-info fastloc_ext/native.c fastloc_ext/*.so

$(BIN)/pip:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -q "pip>=25.1"

.venv/built: pyproject.toml $(NATIVE) | $(BIN)/pip
	$(BIN)/pip install -q --no-compile -e .
	touch $@

.venv/dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q --no-compile --group dev
	touch $@
