PYTHON ?= python3
BIN := .venv/bin
EXTRAS ?= dev

.PHONY: demo test lint results bench reference lock setup

demo: setup  ## Run the whole job on synthetic notes, in weaklink-demo/
	$(BIN)/weaklink demo

test: setup  ## Run the tests. Those on real corpora need WEAKLINK_DATA.
	$(BIN)/pytest -q -n 2 --dist loadfile

lint: setup  ## Check style, types and the direction of imports
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

results: setup  ## Regenerate the tables of docs/results.md. Needs WEAKLINK_DATA.
	$(BIN)/python -m benchmarks.quality

bench: setup  ## Time weaklink beside its peers. Needs WEAKLINK_DATA.
	$(BIN)/python -m benchmarks.speed

reference: setup  ## Regenerate the config and command reference
	$(BIN)/python docs/generate_reference.py

lock:  ## Pin what .venv holds. PyTorch picks its own GPU packages, if its build has any.
	$(BIN)/pip freeze --exclude-editable | grep -viE '^(nvidia|cuda|triton)' | sed 's/+cpu$$//' > constraints.txt

setup: .venv/.installed-$(EXTRAS)

.venv/.installed-$(EXTRAS): pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/pip install --progress-bar off --constraint constraints.txt --editable ".[$(EXTRAS)]"
	touch $@
