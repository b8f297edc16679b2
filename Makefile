PYTHON ?= python3
DEMO ?= kettle
BIN := .venv/bin

.PHONY: demo test quick lint bench soak clean

demo: .venv/.has-base  ## DEMO=name picks another
	$(BIN)/pi-neuron demo $(DEMO)

test: .venv/.has-dev
	$(BIN)/pytest

quick: .venv/.has-dev  ## about a minute
	$(BIN)/pytest -m "not slow"

lint: .venv/.has-dev node_modules/.package-lock.json  ## needs npm
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	node_modules/.bin/eslint --max-warnings 0 pi_neuron/web
	cd deploy/ansible && PATH="$(CURDIR)/$(BIN):$$PATH" ansible-lint --strict

bench: .venv/.has-dev .venv/.has-bench  ## ONLY="tick edge" picks some
	$(BIN)/python -m benchmarks $(ONLY)

soak: .venv/.has-dev  ## 20 minutes; needs mosquitto
	$(BIN)/python -m benchmarks.soak

clean:
	rm -rf .venv dist node_modules

node_modules/.package-lock.json: package.json package-lock.json
	npm ci --ignore-scripts --no-audit --no-fund

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "pi-neuron needs Python 3.11 or later: try make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/.has-base: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/.has-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[$*]'
	@touch $@
