PYTHON ?= python3
BIN := .venv/bin
NODE := $(CURDIR)/build/node

.PHONY: demo test check generate docs bench

demo: .venv/runtime
	$(BIN)/runwire validate docs/examples/streams/productize.jsonl
	$(BIN)/runwire summary docs/examples/streams

test: .venv/dev
	PATH="$(NODE)/node_modules/.bin:$$PATH" $(BIN)/pytest -q

check: .venv/dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/runwire lint schema/*/
	$(BIN)/runwire generate --check

generate: .venv/runtime
	$(BIN)/runwire generate

docs: .venv/site
	$(BIN)/runwire docs --site --manual docs --out build/site

bench: .venv/bench
	npm install --prefix $(NODE) --no-package-lock --silent ajv@8 ajv-formats@3
	$(BIN)/python -m compileall -q python
	NODE_PATH=$(NODE)/node_modules $(BIN)/python -m tests.benchmarks

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/%: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable ".$(if $(filter runtime,$*),,[$*])"
	@touch $@
