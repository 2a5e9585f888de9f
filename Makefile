# Needs only Python 3.11 or later. Everything is installed into .venv, from the locked lists.
PYTHON ?= python3
BIN := .venv/bin
# "not system" leaves out the tests that need Nextflow, containers, S3 or a browser.
TESTS ?= not system

.PHONY: demo test test-lowest lint lock

demo: .venv/run.installed
	$(BIN)/genesift demo

test: .venv/test.installed
	PATH="$(CURDIR)/$(BIN):$$PATH" OPENBLAS_NUM_THREADS=1 \
		$(BIN)/python -m pytest -n 2 --dist loadgroup -m "$(TESTS)"

# The tests that lean most on the libraries, on their oldest allowed versions.
# Needs Python 3.11 or 3.12, and minio on PATH.
LOWEST_TESTS := tests/formats/genotypes tests/formats/text tests/storage/test_s3.py \
	tests/pipeline/test_run.py::test_the_planted_genes_lead_every_signal
test-lowest: | $(BIN)/python
	$(PYTHON) -m venv .venv/lowest
	.venv/lowest/bin/python -m pip install --quiet --requirement requirements/lowest.txt \
		--editable . openpyxl pytest pytest-xdist
	NUMBA_CACHE_DIR="$(CURDIR)/.venv/lowest/numba" PATH="$(CURDIR)/.venv/lowest/bin:$$PATH" \
		.venv/lowest/bin/python -m pytest -n 2 --dist loadgroup $(LOWEST_TESTS)

lint: .venv/ci.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(BIN)/python:
	$(PYTHON) -c 'import sys; sys.exit("genesift needs Python 3.11 or later" if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv .venv

.venv/%.installed: requirements/%.txt pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --requirement $<
	$(BIN)/python -m pip install --quiet --no-deps --editable .
	touch $@

# Needs uv. Delete requirements/*.txt first to move to newer versions.
LOCK := uv pip compile --quiet pyproject.toml --universal --python-version 3.11 --no-header --no-annotate
lock:
	$(LOCK) --output-file requirements/run.txt
	$(LOCK) --resolution lowest-direct --output-file requirements/lowest.txt
	$(LOCK) --extra test --constraint requirements/run.txt --output-file requirements/test.txt
	$(LOCK) --all-extras --constraint requirements/test.txt --output-file requirements/ci.txt
