# Where `make run` shows toolbay at work, and the cargo profile that it builds.
WORKSPACE ?= .
PROFILE ?= release
PYTHON ?= python3

WASM := wasm32-wasip2
TARGET := $(or $(CARGO_TARGET_DIR),target)
TOOLBAY := $(TARGET)/$(PROFILE:dev=debug)/toolbay
# The same folder as in .cargo/config.toml, so that all plugins share one build.
PLUGINS := target/plugins
VENV := target/venv
EXAMPLES := echo files

.PHONY: run build test lint examples bench wasm-target

run: build $(VENV)/.tests
	@$(VENV)/bin/python examples/demo.py "$(TOOLBAY)" "$(WORKSPACE)"

build: wasm-target
	cargo build --locked --profile $(PROFILE) --package toolbay

test: wasm-target $(VENV)/.tests
	cargo test --locked --workspace
	$(VENV)/bin/pytest -q -p no:cacheprovider tests/client

lint: wasm-target $(VENV)/.tests $(VENV)/.lint
	cargo fmt --all --check
	rustfmt --check --edition 2024 tests/bench/act_echo/src/lib.rs
	cargo clippy --locked --workspace --all-targets -- -D warnings
	cargo clippy --locked --target $(WASM) -p toolbay-plugin-git -p probe $(EXAMPLES:%=-p %) -- -D warnings
	RUSTDOCFLAGS="-D warnings" cargo doc --locked --no-deps --package toolbay-sdk
	$(VENV)/bin/ruff format --check --no-cache
	$(VENV)/bin/ruff check --no-cache
	$(VENV)/bin/mypy --strict --cache-dir target/mypy examples tests/bench

examples: wasm-target
	cargo build --locked --profile plugin --target $(WASM) --target-dir $(PLUGINS) $(EXAMPLES:%=-p %)
	mkdir -p target/examples
	cp $(EXAMPLES:%=$(PLUGINS)/$(WASM)/plugin/%.wasm) target/examples/

bench: build examples $(VENV)/.bench
	$(VENV)/bin/python tests/bench/bench.py "$(TOOLBAY)"

wasm-target:
	@test -d "$$(rustc --print target-libdir --target $(WASM))" || rustup target add $(WASM)

$(VENV)/.tests: tests/requirements.txt
$(VENV)/.bench: tests/bench/requirements.txt
$(VENV)/.lint: .ci/requirements.txt
$(VENV)/.tests $(VENV)/.bench $(VENV)/.lint: | $(VENV)/bin/pip
	$(VENV)/bin/pip install --quiet --requirement $<
	@touch $@

$(VENV)/bin/pip:
	$(PYTHON) -m venv $(VENV)
