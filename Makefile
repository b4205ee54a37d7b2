PYTHON ?= python3
BIN := .venv/bin
# In the files' order, or the longest tests, each alone in its file, would come last.
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder

.PHONY: run test test-services lint

run: .venv/.synced
	@exec $(BIN)/truelabel up --demo $(ARGS)

test: .venv/.synced-dev
	$(PYTEST) $(ARGS)

# The database and job tests, on a throwaway PostgreSQL and Redis.
test-services: .venv/.synced-dev
	$(BIN)/python -m tests.services $(PYTEST) -m "database and not once" $(ARGS)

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
