#!/bin/sh
# A RUSTC_WRAPPER that links the shipped binaries statically. RUSTFLAGS would do it by rebuilding every dependency.
case ${CARGO_BIN_NAME:-} in
ledger | ledger-loadtest) ;;
*) exec "$@" ;;
esac
# These make the file smaller. They need LLD, which Rust uses on this processor only.
[ "$(uname -m)" != x86_64 ] || set -- "$@" -C link-arg=-Wl,--icf=all,-O2,-z,pack-relative-relocs
exec "$@" -C target-feature=+crt-static -C strip=symbols
