PYTHON ?= python3
BIN := .venv/bin
UV := $(or $(shell command -v uv),$(BIN)/uv)
# uv reads none of pip's settings, so it is told of a mirror.
INDEX = $(or $(PIP_INDEX_URL),$(shell $(BIN)/pip config get global.index-url 2>/dev/null))
INSTALL = $(UV) pip install --quiet --python $(BIN)/python $(addprefix --default-index=,$(INDEX)) \
	--constraint requirements.lock --editable
PRODUCT := .venv/.product
TOOLS := .venv/.tools

# Only what is imported gets compiled to bytecode, and that must not happen again in every process.
export PYTHONDONTWRITEBYTECODE :=

.PHONY: demo serve test quick lint bench soak figure lock

demo: $(PRODUCT)
	QREUSE_URL= $(BIN)/qreuse run examples/paper.json

serve: $(PRODUCT)
	$(BIN)/qreuse serve

test: $(TOOLS)
	$(BIN)/pytest --numprocesses 2

quick: $(TOOLS)
	$(BIN)/pytest --numprocesses 2 tests/core

lint: $(TOOLS)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(TOOLS) benchmarks/.peer/.installed
	$(BIN)/python -m benchmarks $(ONLY)

soak: $(TOOLS)
	$(BIN)/python -m tests.soak

figure: $(PRODUCT)
	QREUSE_URL= $(BIN)/qreuse run examples/paper.json --plot docs/paper.png
	QREUSE_URL= $(BIN)/qreuse run examples/drift.yaml --plot docs/drift.png \
		--x 'algorithms.*.reuse.source.mdp.transitions'
	QREUSE_URL= $(BIN)/qreuse run examples/hedge_budget.yaml --plot docs/hedge_budget.png \
		--x 'algorithms.*.budget' --log-y

lock: | $(UV)
	$(UV) pip compile pyproject.toml --quiet --universal --python-version 3.11 --extra dev \
		--no-header --no-annotate --output-file requirements.lock

$(BIN)/pip:
	$(PYTHON) -m venv .venv

$(BIN)/uv: | $(BIN)/pip
	$(BIN)/pip install --quiet uv

$(PRODUCT): requirements.lock pyproject.toml | $(BIN)/pip $(UV)
	$(INSTALL) .
	touch $@

$(TOOLS): requirements.lock pyproject.toml | $(BIN)/pip $(UV)
	$(INSTALL) '.[dev]'
	touch $@ $(PRODUCT)

benchmarks/.peer/.installed: benchmarks/peer-requirements.txt
	$(PYTHON) -m venv benchmarks/.peer
	benchmarks/.peer/bin/pip install --quiet --requirement $<
	touch $@
