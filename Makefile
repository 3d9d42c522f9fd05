PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test test-slurm gate lint install

## Set up, and find Kepler's third law in the planets' orbits.
demo: install
	$(BIN)/udsr solve examples/planets.csv budget.seconds=10

## Set up, lint, type-check and test.
test: lint
	$(BIN)/pytest -n auto --durations=10

lint: $(VENV)/.developing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

## Run a sweep on a real one-node Slurm. Needs root, on Debian or Ubuntu.
test-slurm: $(VENV)/.developing
	scripts/with_slurm.sh $(BIN)/pytest tests/cli/test_slurm.py

## Solve a few dozen laws into OUT, and compare them with the earlier folder AGAINST, if given.
gate: install
	$(BIN)/python scripts/gate.py $(or $(OUT),outputs/gate/$(shell date +%F_%H-%M-%S)) $(if $(AGAINST),--against $(AGAINST))

install: $(VENV)/.installed

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt -e .
	touch $@

$(VENV)/.developing: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt -e '.[dev]'
	touch $(VENV)/.installed $@
