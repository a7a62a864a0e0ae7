PYTHON ?= python3
BIN := .venv/bin
UV := .tools/bin/uv

.PHONY: run test test-postgresql lint install

run: install
	$(BIN)/propense serve --demo

test: install
	$(BIN)/pytest -n 2 --dist loadfile

test-postgresql: install
	$(BIN)/pytest -n 2 --dist loadfile --postgresql tests/api tests/operations

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

install: $(UV)
	$(UV) sync --quiet --frozen --inexact --python $(PYTHON)
	@$(BIN)/python -m compileall -q service

$(UV):
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet uv
