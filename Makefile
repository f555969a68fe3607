PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
LOWEST := $(VENV)/lowest
# Exhaustive searches, simulations and the browsers, which test-lowest leaves to test.
SLOW := *against_oracle.py *test_statistics.py *_page.py

.PHONY: demo app test test-connect test-lowest lint bench clean

demo: $(VENV)/.base
	$(BIN)/stakes demo

app: $(VENV)/.base
	$(BIN)/stakes app

test: $(VENV)/.with-test
	$(BIN)/pytest -n 2 --dist loadfile

test-connect: $(VENV)/.with-test
	$(BIN)/pytest --spark-connect $(patsubst %,tests/backends/spark/test_spark_%.py,numbers rows serverless)

# Old releases warn of what their own dependencies have since deprecated, and PySpark 3.5 leaves sockets open.
test-lowest: $(LOWEST)/.installed
	$(LOWEST)/bin/pytest -n 2 --dist loadfile -W ignore::DeprecationWarning -W ignore::ResourceWarning \
		$(SLOW:%=--ignore-glob='%')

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

$(LOWEST)/.installed: pyproject.toml .ci/lowest.py
	$(PYTHON) -m venv --clear $(LOWEST)
	$(PYTHON) .ci/lowest.py > $(LOWEST)/constraints.txt
	$(LOWEST)/bin/pip install --quiet --constraint $(LOWEST)/constraints.txt --editable '.[test]'
	touch $@
