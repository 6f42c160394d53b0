BIN = $(or $(CARGO_TARGET_DIR),target)/release

.PHONY: build run test

# With the examples, dependencies get the same features as in the tests, so that the two share one build.
build:
	cargo build --release --locked --workspace --bins --examples

# One fight of the built-in raid: a server, and a bot in every seat.
run: build
	@sh loadtest/with-server.sh "$(BIN)" --one-fight

test:
	cargo test --release --locked --workspace
