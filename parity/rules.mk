# Replay on every interface and in WebAssembly: a part of the root Makefile.

# conda-forge has Rust's WebAssembly target and Node, so this takes micromamba and no rustup.
WASM_TOOLS := .venv-wasm

.PHONY: runners portability

$(WASM_TOOLS)/ready:
	micromamba create --quiet --yes --prefix ./$(WASM_TOOLS) --override-channels --channel conda-forge \
		rust=1.96.0 rust-std-wasm32-unknown-unknown=1.96.0 nodejs
	touch $@

runners: $(WASM_TOOLS)/ready
	cargo build --release --package n4m-replay
	micromamba run --prefix ./$(WASM_TOOLS) cargo build --release --package n4m-replay \
		--target wasm32-unknown-unknown --target-dir target/wasm

portability: build stage-c runners
	PATH="$(CURDIR)/$(WASM_TOOLS)/bin:$$PATH" $(BIN)/pytest parity/hpo/test_portability.py
