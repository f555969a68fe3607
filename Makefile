PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
LOWEST := $(VENV)/lowest
NEWEST := $(VENV)/newest
export MYSQL_PREFIX ?= $(abspath $(VENV))/mysql
PYTEST := pytest -n 2 --dist worksteal

.PHONY: demo app test test-all test-connect test-lowest test-newest mysql environments lint docs reference bench clean

demo: $(VENV)/.base
	$(BIN)/stakes demo

app: $(VENV)/.base
	$(BIN)/stakes app

test: $(VENV)/.with-test
	$(BIN)/$(PYTEST) --quick

# The property tests run again, because the quick suite draws only a few examples for them.
test-all: test $(VENV)/.with-test-all
	$(BIN)/$(PYTEST) -m 'full or hypothesis'

test-connect: $(VENV)/.with-test-all
	$(BIN)/pytest --spark-connect $(patsubst %,tests/backends/spark/test_spark_%.py,numbers rows serverless)

# The Spark tests that are left out check the analysis, and reach PySpark through the same code as the others.
# Old releases warn of what their own dependencies have since deprecated, and PySpark 3.5 leaves sockets open.
test-lowest: $(LOWEST)/.installed
	$(LOWEST)/bin/$(PYTEST) --quick --versions -m 'not full or spark or haven' \
		$(patsubst %,--ignore tests/backends/spark/test_spark_%.py,cluster strategies evidence capacity_table) \
		-W ignore::DeprecationWarning -W ignore::ResourceWarning

test-newest: $(NEWEST)/.installed
	$(NEWEST)/bin/$(PYTEST) --quick --versions

mysql: $(MYSQL_PREFIX)/bin/mysqld

environments: $(LOWEST)/.installed $(NEWEST)/.installed mysql

lint: $(VENV)/.with-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Strict, so a broken link or anchor fails the build. Search needs a server, such as `mkdocs serve`.
docs: $(VENV)/.with-docs
	$(BIN)/mkdocs build --strict

# Rewrites the pages of docs/reference that come from the code. It imports stakes.sklearn.
reference: $(VENV)/.with-test
	$(BIN)/python tools/reference.py

bench: $(VENV)/.with-bench
	$(BIN)/python benchmarks/run.py

clean:
	rm -rf $(VENV) stakes-demo site

$(VENV)/.base: pyproject.toml
	mkdir -p $(VENV)
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/.with-%: $(VENV)/.base
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@

# mypy reads the types of PySpark. The chain also keeps `make -j` from running two installers in one environment.
$(VENV)/.with-lint: $(VENV)/.with-test-all
$(VENV)/.with-test-all: $(VENV)/.with-test

$(LOWEST)/.installed: pyproject.toml .ci/lowest.py
	$(PYTHON) -m venv --clear $(LOWEST)
	$(PYTHON) .ci/lowest.py > $(LOWEST)/constraints.txt
	$(LOWEST)/bin/pip install --quiet --constraint $(LOWEST)/constraints.txt --editable '.[test,spark]'
	touch $@

$(NEWEST)/.installed: pyproject.toml
	rm -rf $(NEWEST)
	micromamba create --yes --quiet --prefix $(abspath $(NEWEST)) --override-channels --channel conda-forge python pip
	$(NEWEST)/bin/pip install --quiet --editable '.[test]'
	touch $@

# Debian has only MariaDB.
$(MYSQL_PREFIX)/bin/mysqld:
	micromamba create --yes --quiet --prefix $(MYSQL_PREFIX) --override-channels --channel conda-forge mysql-server
