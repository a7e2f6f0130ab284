# Needs only Python 3.11+ and make. Each target installs what it needs into .venv.
PYTHON ?= python3
BIN := .venv/bin
TORCH_BIN := .venv-torch/bin

# For `make bench`: the corpora, where the peers go, and which benchmarks to run (default: all).
export CORPORA
export PEER
ONLY ?=

.PHONY: run install test test-gliner test-deployment lint bench fuzz constraints

run: install
	$(BIN)/allonym serve --demo

install: .venv/installed

test: install
	$(BIN)/pytest $(ARGS)

# GLiNER needs torch and older Hugging Face libraries, so it has an environment of its own.
test-gliner: .venv-torch/installed
	$(TORCH_BIN)/pytest tests/gliner $(ARGS)

# Compose's commands, a TLS proxy, and installs from a wheel and from git. Needs PostgreSQL's server
# programs, redis-server and nginx.
test-deployment: install
	$(BIN)/pytest tests/deploy -m deployment $(ARGS)

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports
	data=$$(mktemp -d) && trap 'rm -r "$$data"' EXIT && export ALLONYM_DATA_DIR="$$data" && \
	$(BIN)/allonym makemigrations --check --dry-run && \
	$(BIN)/mypy

bench: install
	$(if $(PEER),benchmarks/peer/install.sh "$(PEER)")
	$(BIN)/python -m benchmarks $(ONLY)

fuzz: install
	$(BIN)/pip install --quiet atheris
	for target in sse document restorer; do \
	    $(BIN)/python -m tests.fuzz $$target -max_total_time=60 || exit; \
	done

# Pins the versions that .venv holds.
constraints:
	$(BIN)/pip list --format=freeze --exclude-editable $(addprefix --exclude=,pip setuptools uv atheris) \
	    > constraints.txt

.venv/installed: pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --constraint constraints.txt --editable '.[dev]'
	touch $@

.venv-torch/installed: pyproject.toml constraints.txt
	test -x $(TORCH_BIN)/pip || $(PYTHON) -m venv .venv-torch
	grep -viE '^(huggingface.hub|tokenizers)==' constraints.txt > .venv-torch/constraints.txt
	$(TORCH_BIN)/pip install --constraint .venv-torch/constraints.txt \
	    torch==2.13.0 --editable '.[dev,gliner]'
	touch $@
