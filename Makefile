PYTHON ?= python3
BIN := .venv/bin
DATA ?= data

.PHONY: demo quick test test-models chaos fuzz bench lint train train-meaning train-addressing lock

demo: .venv/.installed
	$(BIN)/reticent replay examples/conversation.jsonl

quick: .venv/.testing lint
	$(BIN)/pytest -q -n 2 tests/schemas tests/processors tests/streams/readers tests/streams/settings \
		tests/streams/drivers/embedded

test: .venv/.testing lint
	tests/support/install.sh
	$(BIN)/pytest -q -n 3 --dist loadfile

test-models: .venv/.testing
	$(BIN)/pytest -q -m models $(ARGS)

lint: .venv/.testing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

chaos: .venv/.testing
	$(if $(ARGS),,$(BIN)/python -m benchmarks.chaos.simulated)
	$(BIN)/python -m benchmarks.chaos $(ARGS)
	$(if $(ARGS),,$(BIN)/pytest -q -m exhaustive)

fuzz: .venv/.testing
	$(BIN)/uv pip install -q -p .venv --group fuzz
	$(BIN)/python -m tests.fuzz $(ARGS)

bench: .venv/.testing
	$(BIN)/uv pip install -q -p .venv --group bench
	$(BIN)/python -m benchmarks.speed $(ARGS)

train: train-meaning train-addressing

train-meaning train-addressing: train-%: .venv/.testing
	$(BIN)/python -m training.$* $(DATA)

lock: $(BIN)/uv
	$(BIN)/uv pip compile -q pyproject.toml --all-extras --group test --universal --python-version 3.11 \
		--no-header --no-annotate -o requirements.lock

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -q uv

.venv/.installed: $(BIN)/uv pyproject.toml
	$(BIN)/uv pip install -q -p .venv -c requirements.lock -e .
	touch $@

.venv/.testing: $(BIN)/uv pyproject.toml requirements.lock
	$(BIN)/uv pip install -q -p .venv -r requirements.lock -e .
	touch $@
