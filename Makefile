# onnxruntime and Ray have no build for a later Python than the one in .python-version.
PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt
# The tests start many processes, which share the bytecode of the few installed modules that they import.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test mypy pytest install

demo: install
	$(BIN)/textward demo

test: .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports --no-logo
	$(MAKE) --no-print-directory --jobs 2 mypy pytest

mypy: .venv/.dev
	$(BIN)/mypy

pytest: .venv/.dev
	OMP_NUM_THREADS=1 $(BIN)/pytest -q --numprocesses logical --maxprocesses 4 --dist loadfile

install: .venv/.installed

.venv/pyvenv.cfg: .python-version
	@$(PYTHON) --version || { echo "Install Python $$(cat $<), or name it: make $(MAKECMDGOALS) PYTHON=PATH" >&2; exit 1; }
	$(PYTHON) -m venv --clear .venv

.venv/.installed: .venv/pyvenv.cfg pyproject.toml constraints.txt
	$(INSTALL) --editable .
	touch $@

.venv/.dev: .venv/pyvenv.cfg pyproject.toml constraints.txt
	$(INSTALL) --no-compile --editable '.[dev,llm,ray]'
	touch $@ .venv/.installed
