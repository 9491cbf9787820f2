# Each target sets up what it needs. It takes Python 3.10+, Rust and a C compiler.

PYTHON ?= python3
BIN := .venv/bin
export PYO3_PYTHON := $(CURDIR)/$(BIN)/python

.PHONY: build demo test lint format bench clean

.venv/ready: requirements-dev.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement $<
	touch $@

.venv-peers/ready: benchmarks/peers.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install --quiet --requirement $<
	touch $@

build: .venv/ready
	. $(BIN)/activate && maturin develop --release --quiet

demo: build
	$(BIN)/python examples/tecator.py

test: build test-c
	cargo test --workspace --exclude n4m-python
	$(BIN)/pytest

lint: build
	cargo fmt --all --check
	cargo clippy --workspace --all-targets -- -D warnings
	RUSTDOCFLAGS="-D warnings" cargo doc --package n4m-core --no-deps
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy
	$(BIN)/python -m mypy.stubtest n4m._native

format: .venv/ready
	cargo fmt --all
	$(BIN)/ruff format

# `make bench ONLY=selection` runs one benchmark; benchmarks/run.py lists them.
bench: build .venv-peers/ready
	$(BIN)/python benchmarks/run.py $(ONLY)

clean:
	rm -rf .venv .venv-peers target dist python/n4m/*.so

include n4m-capi/rules.mk
