PYTHON ?= python3
VENV ?= .venv
CONSTRAINTS ?= constraints.txt
BIN := $(VENV)/bin
# pip would make the bytecode on one core, and for the libraries' own tests too. As in pip, a file
# that is meant for another version of Python is no error.
PIP_INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check --no-compile -c $(CONSTRAINTS)
BYTECODE := $(BIN)/python -W ignore -m compileall -qq -j0 -x 'site-packages/.*/tests/' $(VENV)/lib || true

.PHONY: demo test pytest test-slow test-lowest test-slurm gate lint install

## Set up, and find Kepler's third law in the planets' orbits.
demo: install
	$(BIN)/udsr solve examples/planets.csv budget.seconds=10

## Set up, lint, type-check and test.
test: $(VENV)/.developing
	@# Side by side: mypy takes the core that is idle while pytest compiles the kernels.
	$(MAKE) --no-print-directory -j2 lint pytest

pytest: $(VENV)/.developing
	$(BIN)/pytest -n auto --dist worksteal --durations=10 -m 'not slow'

## The tests that compile from a cold cache, install, start Dask or many processes, or search long.
test-slow: $(VENV)/.developing
	$(BIN)/pytest -n auto --dist worksteal --durations=10 -m slow

## The quick tests, with each library at the lowest version that pyproject.toml allows. Torch stays
## as in constraints.txt, since each of its releases may download gigabytes.
test-lowest: $(VENV)/lowest.txt
	$(MAKE) --no-print-directory pytest VENV=$(VENV)/lowest CONSTRAINTS=$<

$(VENV)/lowest.txt: pyproject.toml constraints.txt
	mkdir -p $(VENV)
	grep -oE '[A-Za-z0-9-]+>=[0-9a-z.]+' pyproject.toml | grep -v '^torch' | sed 's/>=/==/' > $@
	grep '^torch==' constraints.txt >> $@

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

$(VENV)/.installed: pyproject.toml $(CONSTRAINTS) | $(BIN)/python
	$(PIP_INSTALL) -e .
	$(BYTECODE)
	touch $@

$(VENV)/.developing: pyproject.toml $(CONSTRAINTS) | $(BIN)/python
	$(PIP_INSTALL) -e '.[dev]'
	$(BYTECODE)
	touch $(VENV)/.installed $@
