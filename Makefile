PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint smoke benchmarks-env

demo: .venv/base.stamp
	$(BIN)/certboost demo

test: .venv/dev.stamp
	$(BIN)/pytest -q -n 2

lint: .venv/dev.stamp
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

smoke: .venv/dev.stamp
	bash .ci/smoke $(BIN)/python

benchmarks-env: .venv/benchmarks.stamp

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/base.stamp: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet -e .
	touch $@

.venv/%.stamp: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet -e '.[$*]'
	touch $@
