# Where `make run` shows toolbay at work, and the cargo profile that it builds.
WORKSPACE ?= .
PROFILE ?= release
ON_WINDOWS := $(filter Windows_NT,$(OS))
PYTHON ?= $(if $(ON_WINDOWS),python,python3)
# Where bench-search keeps corpora and vectors. Not in a repository, whose .gitignore would count.
WORK ?= $(or $(TMPDIR),/tmp)/toolbay-bench

WASM := wasm32-wasip2
TARGET := $(or $(CARGO_TARGET_DIR),target)
TOOLBAY := $(TARGET)/$(PROFILE:dev=debug)/toolbay
# The same folder as in .cargo/config.toml, so that all plugins share one build.
PLUGINS := target/plugins
VENV := target/venv
VENV_BIN := $(VENV)/$(if $(ON_WINDOWS),Scripts,bin)
SHIPPED := git capsule k8s workbook memory skills
EXAMPLES := echo files issues
# Those in Python and JavaScript, which toolbay itself builds.
SCRIPTED := words alerts $(if $(shell command -v npm),weather forecast)
# The model, ONNX Runtime and Python interpreter of the tests and benchmarks. `make run` installs your own.
ASSETS := TOOLBAY_ASSETS="$(CURDIR)/target/assets"
MODEL := all-MiniLM-L6-v2
# An ONNX Runtime with OpenVINO, for the test of the accelerator path.
OPENVINO := target/openvino
# kube-apiserver, etcd and kubectl.
KUBERNETES := target/kubernetes
# For the tests of signatures.
COSIGN := target/cosign
ACTIONLINT := target/actionlint
# A Node.js that is new enough for the MCP conformance suite, and that suite.
NODE := target/node
WITH_NODE := PATH="$(CURDIR)/$(NODE)/bin:$$PATH"
# Claude Code, Codex and Gemini CLI.
HOSTS := target/hosts
# MCP's reference servers, and Playwright's.
SERVERS := target/servers
CAN_CONFINE = $(shell unshare -Urnpf --mount-proc true 2>/dev/null && echo yes)
HAS_SERVERS = $(and $(CAN_CONFINE),$(wildcard $(SERVERS)/node_modules))
CHROMIUM = $(shell command -v chromium)
WINDOWS := x86_64-pc-windows-gnu
MACOS := aarch64-apple-darwin
HOST_CRATES = $(shell sed -n 's/^name = "\(toolbay.*\)"/--package \1/p' host/*/Cargo.toml host/providers/*/Cargo.toml)
# The crates' own files of tests.
OTHER_TESTS = $(addprefix --test ,$(basename $(notdir $(wildcard host/*/tests/*.rs host/providers/*/tests/*.rs))))
GUESTS := $(EXAMPLES) probe crowd fixtures
# The end-to-end tests that need no link, shell, git program or /proc. Each word is in their names.
PORTABLE = $(shell grep -v '^\#' tests/e2e/portable/suites.txt)
# Readies a shell for another system's target. A machine on which rustup cannot download it supplies an installer.
cross = if [ -x ../shared/tools/$(1)-target ]; then exports=$$(../shared/tools/$(1)-target); eval "$$exports"; else rustup target add $(2); fi
# The suites that lack what they need. Each word is in the names of its tests. With NO_SKIP=1, any is a failure.
SKIPPED = $(strip \
	$(if $(wildcard $(OPENVINO)),,openvino) \
	$(if $(wildcard $(NODE)/suite/node_modules),,nodejs) \
	$(if $(CAN_CONFINE),,gateway::confined gateway::adopting system_wide) \
	$(if $(HAS_SERVERS),,reference_servers) \
	$(if $(CHROMIUM),,chromium) \
	$(if $(shell git rev-parse --quiet --verify '3ef6371^{commit}' 2>/dev/null),,released_commit) \
	$(if $(shell git init -h 2>&1 | grep -e -ref-format),,reftables) \
	$(if $(shell test "$$(id -u)" = 0 || sudo -n true 2>/dev/null && echo yes),,another_owner) \
	$(if $(shell command -v docker-registry),,from_a_registry) \
	$(if $(wildcard $(COSIGN)/bin/cosign),,cosign) \
	$(if $(wildcard $(KUBERNETES)/bin/kube-apiserver),,kubernetes) \
	$(if $(shell strace -o /dev/null true 2>/dev/null && echo yes),,strace) \
	$(if $(shell command -v secret-tool >/dev/null && command -v gnome-keyring-daemon),,keychain))
# Setup uses pip, which the system's Python may lack.
WITH_PIP := PATH="$$PWD/$(VENV_BIN):$$PATH"

.PHONY: run build test test-portable windows macos actionlint documents hosts playwright servers kubernetes cosign nodejs openvino package dist release-check soak fuzz lint lint-typescript examples bench bench-search bench-filter bench-workbooks bench-scale bench-navigation bench-indexing bench-git-add wasm-target

run: build $(VENV)/.tests
	$(WITH_PIP) "$(TOOLBAY)" setup || echo "Without the model, search matches words only."
	@$(VENV_BIN)/python examples/demo.py "$(TOOLBAY)" "$(WORKSPACE)"

build: wasm-target
	cargo build --locked --profile $(PROFILE) --package toolbay

test: wasm-target $(VENV)/.tests $(if $(CHROMIUM),$(VENV)/.browser)
	cargo test --locked --workspace --no-run
	$(ASSETS) $(WITH_PIP) "$(TARGET)/debug/toolbay" setup $(if $(wildcard $(OPENVINO)),--accelerator)
	$(WITH_NODE) cargo test --locked --workspace -- --include-ignored $(SKIPPED:%=--skip %)
	$(VENV_BIN)/pytest -q -p no:cacheprovider tests/client $(if $(CHROMIUM),tests/browser) $(if $(HAS_SERVERS),tests/servers)
	@$(if $(SKIPPED),echo "Skipped: $(SKIPPED). docs/architecture.md says what each needs."; test -z "$(NO_SKIP)")

# What macOS and Windows can run of the tests.
test-portable: wasm-target $(VENV)/.tests
	cargo test --locked $(HOST_CRATES) --no-run
	$(ASSETS) $(WITH_PIP) "$(TARGET)/debug/toolbay" setup
	cargo test --locked $(HOST_CRATES) --lib --bins $(OTHER_TESTS)
	cargo test --locked $(HOST_CRATES) --test e2e -- --include-ignored $(PORTABLE)

# The same from Linux, with mingw-w64 and Wine 10. Wine can run neither cargo nor pip, so this side does.
windows: export CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER ?= wine
windows: wasm-target $(VENV)/.tests
	cargo test --locked --workspace --no-run
	$(ASSETS) $(WITH_PIP) "$(TARGET)/debug/toolbay" setup
	cargo build --locked --profile plugin --target $(WASM) --target-dir $(PLUGINS) $(GUESTS:%=-p %)
	$(VENV_BIN)/pip download --quiet --no-deps --only-binary=:all: --python-version=3.12 --platform win_amd64 --dest target/wine onnxruntime==1.24.4
	set -e; $(call cross,windows,$(WINDOWS)); cargo="--locked --target $(WINDOWS) $(HOST_CRATES)"; \
	cargo clippy $$cargo --all-targets -- -D warnings; \
	cargo test $$cargo --no-run; \
	TOOLBAY_ASSETS=target/assets $$CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER "$(TARGET)/$(WINDOWS)/debug/toolbay.exe" setup --from target/wine; \
	cargo test $$cargo --lib --bins $(OTHER_TESTS); \
	GUESTS_ARE_BUILT=1 cargo test $$cargo --test e2e -- $(PORTABLE); \
	echo "Wine has no links, junctions, other users, shell or git. This many end-to-end tests of each suite were skipped:"; \
	cargo test $$cargo --quiet --test e2e -- --list $(PORTABLE:%=--skip %) | sed -n 's/::.*: test.*//p' | uniq -c

# Only a check: nothing is linked or run.
macos: wasm-target
	set -e; $(call cross,macos,$(MACOS)); cargo clippy --locked --target $(MACOS) $(HOST_CRATES) --all-targets -- -D warnings

actionlint:
	test -x $(ACTIONLINT)/bin/actionlint || micromamba create --yes --quiet --prefix "$(CURDIR)/$(ACTIONLINT)" --channel conda-forge actionlint=1.7
	$(ACTIONLINT)/bin/actionlint

# It takes the programs that docs/performance.md lists under "Documents".
documents: build $(VENV)/.documents
	$(VENV_BIN)/python -B tests/documents/agreement.py "$(TOOLBAY)"

# It takes Linux with user namespaces, for a real disk that is full.
soak: wasm-target
	PROPTEST_CASES=10000 cargo test --locked --package toolbay-policy --package toolbay-plugin-memory
	cargo build --locked --release --package toolbay
	SOAK=1 TOOLBAY_PROGRAM="$(abspath $(TARGET))/release/toolbay" cargo test --locked --workspace --test e2e -- faults:: files_property:: --nocapture --test-threads=1

# The files that a parser fails on are copied to target/fuzz.
FUZZ_MINUTES ?= 60
fuzz: wasm-target
	cargo build --locked --release --package toolbay
	FUZZ_MINUTES=$(FUZZ_MINUTES) FUZZ_FINDINGS="$(CURDIR)/target/fuzz" TOOLBAY_PROGRAM="$(abspath $(TARGET))/release/toolbay" \
		cargo test --locked --workspace --test e2e -- faults::fuzzing --nocapture

# It takes Linux with user namespaces, for a network with only loopback, and OpenSSH's client.
hosts: wasm-target $(VENV)/.tests $(NODE)/bin/node
	cargo build --locked --package toolbay
	mkdir -p $(HOSTS) && cp tests/hosts/package.json $(HOSTS)/
	$(WITH_NODE) npm install --silent --prefix $(HOSTS)
	PATH="$(CURDIR)/$(HOSTS)/node_modules/.bin:$(CURDIR)/$(NODE)/bin:$$PATH" \
		unshare --map-root-user --net $(VENV_BIN)/pytest -q -p no:cacheprovider tests/hosts

# It takes Chromium, and Linux with user namespaces.
playwright: wasm-target servers $(VENV)/.tests
	cargo build --locked --package toolbay
	$(VENV_BIN)/pytest -q -p no:cacheprovider tests/servers/browsing.py

servers: $(NODE)/bin/node
	mkdir -p $(SERVERS) && cp tests/servers/package.json $(SERVERS)/
	$(WITH_NODE) npm install --silent --prefix $(SERVERS)

kubernetes:
	test -x $(KUBERNETES)/bin/kube-apiserver || \
		micromamba create --yes --quiet --prefix "$(CURDIR)/$(KUBERNETES)" --channel conda-forge kubernetes-server=1.34 kubernetes-client=1.34 etcd

cosign:
	test -x $(COSIGN)/bin/cosign || micromamba create --yes --quiet --prefix "$(CURDIR)/$(COSIGN)" --channel conda-forge cosign=3.0

$(NODE)/bin/node:
	micromamba create --yes --quiet --prefix "$(CURDIR)/$(NODE)" --channel conda-forge nodejs=24

nodejs: $(NODE)/bin/node
	$(WITH_NODE) npm install --silent --prefix $(NODE)/suite @modelcontextprotocol/conformance@0.2.0-alpha.12

package:
	cargo package --locked --allow-dirty --package toolbay-sdk-macros --package toolbay-sdk

dist: wasm-target $(VENV)/.dist
	cargo build --locked --release --package toolbay
	rm -rf target/wheel target/dist && mkdir -p target/wheel/data/share/toolbay/$(MODEL) target/dist/toolbay
	cp "$$($(ASSETS) $(WITH_PIP) "$(TARGET)/release/toolbay" setup --json | $(PYTHON) -c 'import json, sys; print(json.load(sys.stdin)["python"], end="")')" target/wheel/data/share/toolbay/
	cp target/assets/$(MODEL)/onnx/model_quantized.onnx target/assets/$(MODEL)/tokenizer.json target/wheel/data/share/toolbay/$(MODEL)/
	echo "$(MODEL) is by the Sentence Transformers project, as converted by Xenova, under Apache-2.0." > target/wheel/data/share/toolbay/NOTICE
	echo "The interpreter has CPython (PSF-2.0), PyYAML (MIT), tzdata and componentize-py's runtime (Apache-2.0)." >> target/wheel/data/share/toolbay/NOTICE
	$(VENV_BIN)/maturin build --release --out target/dist
	cp -R "$(TARGET)/release/toolbay$(if $(ON_WINDOWS),.exe)" README.md LICENSE-APACHE LICENSE-MIT docs target/dist/toolbay/
	tar -C target/dist -czf target/dist/toolbay-$$("$(TARGET)/release/toolbay" --version | cut -d' ' -f2)-$$(rustc --print host-tuple).tar.gz toolbay
	rm -r target/dist/toolbay

release-check: dist $(VENV)/.tests
	$(WITH_PIP) $(VENV_BIN)/python tests/release/check.py

# For Linux on x86-64 and Python 3.11 or later.
openvino: | $(VENV)/pyvenv.cfg
	$(VENV_BIN)/pip install --quiet --no-deps --upgrade --target $(OPENVINO) onnxruntime-openvino==1.24.1

lint: wasm-target $(VENV)/.tests $(VENV)/.lint
	cargo fmt --all --check
	rustfmt --check --edition 2024 tests/bench/act_echo/src/lib.rs
	cargo clippy --locked --workspace --all-targets -- -D warnings
	cargo clippy --locked --target $(WASM) $(SHIPPED:%=-p toolbay-plugin-%) -p probe -p crowd -p fixtures $(EXAMPLES:%=-p %) -- -D warnings
	RUSTDOCFLAGS="-D warnings" cargo doc --locked --no-deps --package toolbay-sdk
	$(VENV_BIN)/ruff format --check --no-cache
	$(VENV_BIN)/ruff check --no-cache
	$(VENV_BIN)/mypy examples/demo.py tests/bench tests/release
	rm -rf target/bindings && $(VENV_BIN)/componentize-py --quiet -d sdk/wit -w full-plugin bindings target/bindings
	for plugin in plugins/python examples/words examples/alerts; do \
		MYPYPATH=sdk/python:target/bindings:$$plugin $(VENV_BIN)/mypy sdk/python $$plugin || exit 1; \
	done

# The JavaScript SDK is checked as its users get it, in the folder of an example that has been built.
lint-typescript: examples
	npm install --silent --no-save --prefix examples/forecast typescript@7.0.2 zod@4.6.7
	examples/forecast/node_modules/.bin/tsc --project examples/forecast

examples: wasm-target $(VENV)/.tests
	cargo build --locked --profile plugin --target $(WASM) --target-dir $(PLUGINS) $(EXAMPLES:%=-p %)
	mkdir -p target/examples
	cp $(EXAMPLES:%=$(PLUGINS)/$(WASM)/plugin/%.wasm) target/examples/
	test -x "$(TOOLBAY)" || cargo build --locked --package toolbay
	for name in $(SCRIPTED); do \
		VIRTUAL_ENV="$(CURDIR)/$(VENV)" TOOLBAY_HOME=target/examples/.home $$(ls -t "$(TOOLBAY)" "$(TARGET)/debug/toolbay" 2>/dev/null | head -1) plugin test examples/$$name && \
		mv examples/$$name/$$name.wasm target/examples/ || exit 1; \
	done

bench: build examples kubernetes servers $(VENV)/.bench
	$(ASSETS) $(WITH_PIP) "$(TOOLBAY)" setup
	cargo build --locked --profile plugin --target $(WASM) --target-dir $(PLUGINS) -p probe
	npm install --silent --prefix target/bench kubernetes-mcp-server@0.0.67
	$(ASSETS) $(VENV_BIN)/python tests/bench/bench.py "$(TOOLBAY)"

# EVAL is a folder of labelled queries; docs/performance.md describes it.
bench-search: build $(VENV)/.bench
	@test -d "$(EVAL)" || { echo "Usage: make bench-search EVAL=DIR"; exit 1; }
	$(ASSETS) $(WITH_PIP) "$(TOOLBAY)" setup
	$(ASSETS) $(VENV_BIN)/python tests/bench/search_quality.py "$(TOOLBAY)" "$(EVAL)" $(WORK)
	$(ASSETS) $(VENV_BIN)/python tests/bench/search_history.py "$(TOOLBAY)" "$(EVAL)" $(WORK)
	$(ASSETS) $(VENV_BIN)/python tests/bench/search_speed.py "$(TOOLBAY)" "$(EVAL)" $(WORK)

bench-filter: build $(VENV)/.bench
	@test -d "$(EVAL)" || { echo "Usage: make bench-filter EVAL=DIR"; exit 1; }
	$(ASSETS) $(WITH_PIP) "$(TOOLBAY)" setup
	cargo build --locked --profile plugin --target $(WASM) --target-dir $(PLUGINS) -p crowd
	$(ASSETS) $(VENV_BIN)/python tests/bench/tool_filter.py "$(TOOLBAY)" "$(EVAL)" $(PLUGINS)/$(WASM)/plugin/crowd.wasm

# It takes ripgrep.
bench-workbooks: build
	$(PYTHON) tests/bench/workbooks.py "$(TOOLBAY)"

bench-scale: build
	@test -d "$(TREE)" || { echo "Usage: make bench-scale TREE=DIR"; exit 1; }
	$(PYTHON) tests/bench/search_scale.py "$(TOOLBAY)" "$(TREE)"

# It takes ripgrep.
bench-navigation: build
	@test -d "$(TREE)" || { echo "Usage: make bench-navigation TREE=DIR"; exit 1; }
	$(PYTHON) tests/bench/navigation.py "$(TOOLBAY)" "$(TREE)"

# OTHER is another build of toolbay, such as the last release.
bench-indexing: build
	@test -d "$(TREE)" -a -x "$(OTHER)" || { echo "Usage: make bench-indexing TREE=DIR OTHER=PROGRAM"; exit 1; }
	$(PYTHON) tests/bench/indexing.py "$(TOOLBAY)" "$(OTHER)" "$(TREE)"

bench-git-add: build
	$(PYTHON) tests/bench/git_add.py "$(TOOLBAY)"

wasm-target:
	@test -d "$$(rustc --print target-libdir --target $(WASM))" || rustup target add $(WASM)

$(VENV)/.tests: tests/requirements.txt
$(VENV)/.bench: tests/bench/requirements.txt
$(VENV)/.lint: .ci/requirements.txt
$(VENV)/.browser: tests/browser/requirements.txt
$(VENV)/.documents: tests/documents/requirements.txt
$(VENV)/.dist: tests/release/requirements.txt
$(addprefix $(VENV)/,.tests .bench .lint .browser .documents .dist): | $(VENV)/pyvenv.cfg
	$(VENV_BIN)/pip install --quiet --requirement $<
	@touch $@

$(VENV)/pyvenv.cfg:
	$(PYTHON) -m venv $(VENV) || { rm -f $@; exit 1; }
