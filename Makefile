PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed

.PHONY: demo serve test lint bench figure lock

demo: $(READY)
	QREUSE_URL= $(BIN)/qreuse run examples/paper.json

serve: $(READY)
	$(BIN)/qreuse serve

test: $(READY)
	$(BIN)/pytest --numprocesses 3 --dist loadfile

lint: $(READY)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(READY) benchmarks/.peer/.installed
	$(BIN)/python -m benchmarks $(ONLY)

figure: $(READY)
	QREUSE_URL= $(BIN)/qreuse run examples/paper.json --plot docs/paper.png

# Needs uv.
lock:
	uv pip compile pyproject.toml --quiet --universal --python-version 3.11 --extra dev \
		--no-header --no-annotate --output-file requirements.lock

$(READY): requirements.lock pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement requirements.lock
	$(BIN)/pip install --quiet --no-deps --editable .
	touch $@

benchmarks/.peer/.installed: benchmarks/peer-requirements.txt
	$(PYTHON) -m venv benchmarks/.peer
	benchmarks/.peer/bin/pip install --quiet --requirement $<
	touch $@
