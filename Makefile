# make        the main job: build, check, measure, and draw paper_figs/
# make test   the tests
# Both first install everything that they need into .venv/.

PYTHON ?= python3
CONFIG ?= quick
ARCH ?= sm_90
BIN := .venv/bin
SOURCES = $(shell find mulmod_variants ecops baselines apps examples microbench tests eccbench/backends eccbench/leaks -name '*.cu*' -o -name '*.?pp')

.PHONY: figures test lint compile-all

figures: .venv/installed
	$(BIN)/eccbench reproduce --config "$(CONFIG)"

test: .venv/installed-test
	$(BIN)/pytest -n auto --dist worksteal

lint: .venv/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy mulmod_variants ecops baselines
	$(BIN)/clang-format --dry-run --Werror $(SOURCES)
	$(BIN)/snakemake --lint

compile-all: .venv/installed
	$(BIN)/eccbench step compile-all "$(ARCH)"

$(BIN)/pip:
	$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "eccbench needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/installed-%: .venv/installed
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[$*]'
	touch $@
