PYTHON ?= python3
BIN := .venv/bin
NODE := $(CURDIR)/build/node
PYTEST := PATH="$(NODE)/node_modules/.bin:$$PATH" $(BIN)/pytest -q --numprocesses auto --maxprocesses 4 --dist worksteal

.PHONY: demo test sweep check generate docs bench bytecode

demo: .venv/runtime
	$(BIN)/runwire validate docs/examples/streams/productize.jsonl
	$(BIN)/runwire summary docs/examples/streams

test: .venv/test bytecode
	$(PYTEST) -m "not slow"

sweep: .venv/dev bytecode
	$(PYTEST) -m slow

check: .venv/dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/runwire lint schema/*/
	$(BIN)/runwire generate --check
	$(BIN)/python -m tools.reference_pages --check

generate: .venv/dev
	$(BIN)/runwire generate
	$(BIN)/python -m tools.reference_pages

docs: .venv/site
	$(BIN)/runwire docs --site --manual docs --out build/site

bench: .venv/bench bytecode
	npm install --prefix $(NODE) --no-package-lock --silent ajv@8 ajv-formats@3 typescript \
		ccusage@20.0.24 @agentclientprotocol/sdk@2.14.0 \
		@ag-ui/client@1.0.5 rxjs@7.8.1 zod@4.6.7 \
		@octokit/webhooks-schemas@7.6.1 @octokit/webhooks-examples@7.6.1
	NODE_PATH=$(NODE)/node_modules PATH="$(NODE)/node_modules/.bin:$$PATH" \
		$(BIN)/python -m tests.benchmarks $(ONLY)

# Where Python may not write bytecode, each run of the command would compile it all again.
bytecode: | $(BIN)/python
	$(BIN)/python -m compileall -q python generator

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/%: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable ".$(if $(filter runtime,$*),,[$*])"
	@touch $@
