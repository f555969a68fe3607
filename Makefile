PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint bench clean

demo: $(VENV)/.base
	$(BIN)/stakes demo

test: $(VENV)/.with-test
	$(BIN)/pytest -n 2 --dist loadfile

lint: $(VENV)/.with-test $(VENV)/.with-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.with-bench
	$(BIN)/python benchmarks/run.py

clean:
	rm -rf $(VENV) stakes-demo

$(VENV)/.base: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/.with-%: $(VENV)/.base
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@
