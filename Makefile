# Every target first installs what it needs into .venv, at the versions in constraints.txt.
PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt
INSTALL := $(PIP) -e
OPENENV := .venv/openenv/bin/python
PYTEST := $(BIN)/python -m pytest -n auto --maxprocesses 4 --dist loadgroup

.PHONY: demo install install-local install-integrations install-peer test test-slow lint pins

demo: install-local
	$(BIN)/llm-arena match local bot:random --map courtyard --seed 2 --max-turns 8

install: .venv/has-base
install-local: .venv/has-local
install-integrations: .venv/has-inspect .venv/has-trl .venv/has-openenv

# Upstream's engine, for benchmarks. The rest of its package's dependencies serve other games.
install-peer: .venv/has-dev
	$(PIP) numpy
	$(PIP) --no-deps kaggle-environments==1.33.2

test: .venv/has-dev
	$(PYTEST) -m "not slow"

test-slow: .venv/has-dev
	$(PYTEST) -m slow

lint: .venv/has-dev .venv/has-local .venv/has-inspect
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# Pins what is installed now. A build's suffix, as in torch's +cpu, is dropped: it fits one machine.
pins:
	$(BIN)/python -m pip freeze --all --exclude llm-arena --exclude pip \
		--exclude kaggle-environments | sed 's/+.*//' > constraints.txt
	[ ! -x $(OPENENV) ] || $(OPENENV) -m pip freeze --local --exclude llm-arena > constraints-openenv.txt

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "llm-arena needs Python 3.11 or newer. Try: make $(MAKECMDGOALS) PYTHON=python3.12"; exit 2; }
	$(PYTHON) -m venv .venv

.venv/has-base: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) .
	@touch $@

.venv/has-dev .venv/has-local .venv/has-inspect .venv/has-trl: .venv/has-%: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing llm-arena[$*] into .venv. This takes a few minutes, once."
	$(INSTALL) '.[$*]'
	@touch $@

# OpenEnv needs an older mcp. Its environment holds what differs, and takes the rest from .venv.
.venv/has-openenv: constraints-openenv.txt .venv/has-dev
	$(BIN)/python -m venv --without-pip .venv/openenv
	echo $(CURDIR)/.venv/lib/python*/site-packages > $$(echo .venv/openenv/lib/python*)/site-packages/venv.pth
	$(OPENENV) -m pip install --quiet --disable-pip-version-check --no-compile -c $< -e '.[openenv]'
	@touch $@
