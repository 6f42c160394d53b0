#!/bin/sh
# A RUSTC_WRAPPER that links the shipped binaries statically. RUSTFLAGS would do it by rebuilding every dependency.
case ${CARGO_BIN_NAME:-} in
ledger | ledger-loadtest) exec "$@" -C target-feature=+crt-static -C strip=symbols -C link-arg=-Wl,-z,pack-relative-relocs ;;
*) exec "$@" ;;
esac
