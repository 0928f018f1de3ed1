PYTHON ?= python3
BIN := .venv/bin
CPP := $(shell find cpp -name '*.[ch]pp')
CORE := CMakeLists.txt cpp/compiler.cmake $(CPP)
# The build tools live in .venv, so that a change to the C++ recompiles only what it touches.
INSTALL := SKBUILD_BUILD_DIR=.venv/core $(BIN)/python -m pip install --quiet --no-build-isolation

.PHONY: demo test docs lint smoke sanitize benchmarks-env

demo: .venv/base.stamp
	$(BIN)/certboost demo

test: .venv/dev.stamp
	$(BIN)/pytest -q -n 2

docs: .venv/dev.stamp
	$(BIN)/python docs/reference.py build/reference
	@echo "Open build/reference/certboost.html"

lint: .venv/dev.stamp
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/clang-format --dry-run --Werror $(CPP)
	$(BIN)/mypy
	$(BIN)/lint-imports

smoke: .venv/dev.stamp
	bash .ci/smoke $(BIN)/python

sanitize: .venv/dev.stamp
	PATH="$(CURDIR)/$(BIN):$$PATH" bash .ci/sanitize

benchmarks-env: .venv/benchmarks.stamp

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/tools.stamp: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet cmake nanobind ninja scikit-build-core
	touch $@

.venv/base.stamp: .venv/tools.stamp $(CORE)
	$(INSTALL) -e .
	touch $@

.venv/%.stamp: .venv/tools.stamp $(CORE)
	$(INSTALL) -e '.[$*]'
	touch $@
