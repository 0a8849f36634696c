PYTHON ?= python3
DATA_DIR ?= data
BIN := .venv/bin

.PHONY: all install test lint pytest test-pretrained benchmark

all: install
	$(BIN)/snakemake --cores all

install: .venv/installed

test: install
	$(MAKE) --no-print-directory --jobs 2 --output-sync lint pytest

lint:
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo

pytest:
	$(BIN)/pytest -q -n 2 --dist loadfile

test-pretrained: install
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[pretrained]'
	$(BIN)/pytest -q tests_pretrained

benchmark: install
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[benchmark]'
	$(BIN)/python benchmarks/run.py $(DATA_DIR)

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[test]'
	$(BIN)/python -m compileall -q src
	touch $@
