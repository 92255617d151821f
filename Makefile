PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed

.PHONY: demo test test-gpu test-slurm lint bench

demo: $(READY)
	$(BIN)/python -m benchmarks.sample_class reports/demo/submissions
	$(BIN)/tensorgrade grade activations reports/demo/submissions --out reports/demo/graded

test: $(READY)
	$(BIN)/pytest -n auto

test-gpu: $(READY)
	$(BIN)/pytest -rs -s tests/gpu

test-slurm: $(READY)
	tests/slurm/cluster.sh $(BIN)/pytest -rs tests/slurm

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: $(READY)
	$(BIN)/python -m benchmarks.peers

$(READY): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
