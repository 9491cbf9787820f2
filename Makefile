# Each target sets up what it needs. It takes Python 3.10+, Rust and a C compiler.

PYTHON ?= python3
BIN := .venv/bin
export PYO3_PYTHON := $(CURDIR)/$(BIN)/python
CARGO_TEST := cargo test --workspace --exclude n4m-python

.PHONY: build demo test-binaries test test-wheel test-installs lint format bench fuzz clean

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

test-binaries:
	$(CARGO_TEST) --no-run

# The C library installs on Linux alone.
test: build $(if $(filter Linux,$(shell uname)),test-c)
	$(CARGO_TEST)
	$(BIN)/pytest

test-wheel: .venv/ready
	$(BIN)/pytest release -k wheel

# The sdist, git and the crate as well. Each builds from nothing.
test-installs: .venv/ready
	$(BIN)/pytest release

lint: build
	cargo fmt --all --check
	cargo fmt --manifest-path n4m-core/fuzz/Cargo.toml --check
	cargo clippy --workspace --all-targets -- -D warnings
	cargo clippy --package n4m-core --no-default-features -- -D warnings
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

# `make fuzz TARGET=checkpoint`, after `cargo install cargo-fuzz`. The core has no unsafe code for
# a sanitizer to check, so stable Rust will do.
fuzz:
	cd n4m-core && cargo fuzz run --sanitizer none $(TARGET) -- -max_total_time=600 -max_len=16384 \
		$(addprefix -dict=,$(wildcard $(CURDIR)/n4m-core/fuzz/$(TARGET).dict))

clean:
	rm -rf .venv* target dist python/n4m/*.so

include n4m-capi/rules.mk parity/rules.mk
