TARGET = $(or $(CARGO_TARGET_DIR),target)
BIN = $(TARGET)/release

.PHONY: bench build run soak test

# With the examples, dependencies get the same features as in the tests, so that the two share one build.
build:
	cargo build --release --locked --workspace --lib --bins --examples

# One fight of the built-in raid, or of the catalog that LEDGER_CONTENT names: a server, a bot in every seat, and a link
# by which to take one.
run: build
	@sh loadtest/with-server.sh "$(BIN)" --one-fight --stand-in --room raid

test:
	cargo test --release --locked --workspace

# These need deno, and the second needs chromium. docs/contributors/testing.md has their settings.
.PHONY: test-web test-browser
test-web:
	git ls-files -z '*.js' | xargs -0 deno fmt --config protocol/web/deno.json --check
	git ls-files -z '*.js' | xargs -0 deno lint --config protocol/web/deno.json
	cd protocol/web && git ls-files -z 'lib/*.js' 'page/*.js' 'tests/browser/*.js' | xargs -0 deno check
	cd protocol/web && deno test --no-check --allow-read=.. tests/*_test.js

test-browser: $(if $(LEDGER_BIN),,build)
	LEDGER_BIN="$(abspath $(or $(LEDGER_BIN),$(BIN)))" deno test --config protocol/web/deno.json --no-check --allow-all \
		$(if $(CASE),--filter "$(CASE)") protocol/web/tests/browser/

# Runs the cookbook's RPG backend and the fleet's matchmaker, which need python3.
.PHONY: test-backend
test-backend:
	cargo test --release --locked --workspace --test it -- --ignored rpg_backend:: matchmaker::

# Edits a game in Neovim 0.11 or later, through the language server.
.PHONY: test-editor
test-editor: build
	PATH="$(abspath $(BIN)):$$PATH" nvim --clean --headless -l server/lsp/tests/neovim.lua docs/designers/editors.md

# The C library, the C# package and the Windows builds. docs/contributors/testing.md says what each needs.
.PHONY: bindings windows packages test-c test-csharp test-windows
bindings:
	cargo run --quiet --locked --manifest-path protocol/ffi/bindings/Cargo.toml --target-dir "$(TARGET)/baselines"

windows:
	sh docker/windows.sh

packages: build
	@sh protocol/package.sh "$(TARGET)" "$(TARGET)/dist"

test-windows: windows
test-c test-csharp test-windows: test-%: build
	sh protocol/test.sh $* "$(TARGET)"

# docs/operators/containers.md has the settings of these.
.PHONY: image up down dist test-containers
image:
	sh docker/image.sh

up: image
	sh docker/up.sh

down:
	sh docker/compose.sh --profile monitoring down

dist: windows packages
	sh docker/static.sh "$(TARGET)/static"
	@sh docker/dist.sh "$(TARGET)/static" "$(TARGET)/dist" "$(TARGET)/x86_64-pc-windows-gnu/release/ledger.exe"

test-containers:
	bash docker/tests/run.sh $(CASES)

# These timings depend on the machine, and so stay out of the tests.
# MAPS is a folder with the map for `path`, which is not ours to include. docs/operators/performance.md says where it is from.
MAPS = ../shared/paths
CAPE = $(wildcard $(MAPS)/AcrosstheCape.map.gz)
bench: build
	for baseline in loadtest/baselines/*/Cargo.toml; do \
		cargo build --release --locked --manifest-path "$$baseline" --target-dir "$(TARGET)/baselines" || exit; done
	$(if $(CAPE),gzip -dc "$(CAPE)" |) "$(BIN)/ledger-bench" --json "$(TARGET)/bench.json" $(BENCH) \
		$(if $(CAPE),--map /dev/stdin --scenarios "$(MAPS)/AcrosstheCape.anyangle.scen")

# How checking, the language server and queries grow with a catalog and a room.
.PHONY: bench-scaling
bench-scaling: build
	"$(BIN)/examples/scaling"
	"$(BIN)/examples/keystrokes"
	"$(BIN)/examples/unheld_cost"
	"$(BIN)/examples/query_cost"

# How many raids a server of its own holds. RAMP adds flags, and docs/commands.md has them.
.PHONY: bench-ramp
bench-ramp: build
	sh loadtest/with-server.sh "$(BIN)" --ramp --chart "$(TARGET)/ramp.svg" --json $(RAMP) >"$(TARGET)/ramp.json"
	@echo "Wrote $(TARGET)/ramp.svg and $(TARGET)/ramp.json"

# Kills the server under a raid, KILLS times (20), and checks that nothing that a bot saw is lost.
.PHONY: soak-kill
soak-kill: build
	"$(BIN)/examples/kill_soak" "$(BIN)/ledger"

# Long runs on loopback, which also stay out of the tests. docs/contributors/testing.md says what each shows.
SOAKS = soak-loss soak-cut soak-move soak-neighbor soak-misbehaving soak-churn
.PHONY: $(SOAKS)
# They time things, so they must not share the machine with each other.
.NOTPARALLEL:
soak: $(SOAKS) soak-kill fuzz

$(SOAKS): soak-%: build
	sh loadtest/soak/$*.sh "$(BIN)"

# The same cuts for a browser. It needs what test-browser does.
.PHONY: soak-cut-browser
soak-cut-browser: build
	LEDGER_BIN="$(abspath $(BIN))" deno test --config protocol/web/deno.json --no-check --allow-all \
		protocol/web/tests/browser/cut_soak.js

# Runs each fuzz target for FUZZ_SECONDS (300). It needs cargo-fuzz.
.PHONY: fuzz
fuzz:
	sh loadtest/fuzz/run.sh content wire journal
