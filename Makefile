PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test test-services lint

run: .venv/.synced
	@exec $(BIN)/truelabel up --demo $(ARGS)

test: .venv/.synced-dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(ARGS)

# The database and job tests, on a throwaway PostgreSQL and Redis.
test-services: .venv/.synced-dev
	$(BIN)/python -m tests.services $(BIN)/pytest -m database --numprocesses auto --maxprocesses 4 --dist loadfile $(ARGS)

lint: .venv/.synced-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	TRUELABEL_HOME=.mypy_cache/home $(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

# --inexact leaves uv itself, and any extras, in place.
.venv/.synced: pyproject.toml uv.lock | $(BIN)/uv
	$(BIN)/uv sync --frozen --inexact --no-dev --python $(BIN)/python
	@touch $@

.venv/.synced-dev: pyproject.toml uv.lock | $(BIN)/uv
	$(BIN)/uv sync --frozen --inexact --python $(BIN)/python
	@touch $@
