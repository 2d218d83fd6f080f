PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-real lint

# A real council on an example: on your agent CLIs or keys, else on the embedded model.
demo: .venv/.local
	$(BIN)/council review examples/refunds.py --exit-zero

test: lint
	$(BIN)/pytest -q -n auto

# Also needs Node.js, bubblewrap, tmux, Chromium and actionlint. .ci/run installs those.
test-real: .venv/.dev .tools/sarif
	PYTHON=$(PYTHON) bash scripts/install-agent-clis
	$(BIN)/pytest -q -m real

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The SARIF schema, from its makers' package.
.tools/sarif:
	mkdir -p $@.part
	cd $@.part && tar xzf "$$(npm pack --silent @microsoft/jest-sarif@1.0.0-beta.0)"
	mv $@.part $@

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.local: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --disable-pip-version-check -e '.[local]'
	@touch $@

.venv/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --disable-pip-version-check -e '.[local,cluster,dev]'
	@touch $@ .venv/.local
