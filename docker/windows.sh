#!/bin/sh
# Builds ledger.exe and ledger_ffi.dll with MinGW. It needs Rust's x86_64-pc-windows-gnu target, or else RUST_SRC, the `library`
# folder of the standard library's source.
set -eu
cd "$(dirname "$0")/.."
target=x86_64-pc-windows-gnu
fail() { echo "error: $1" >&2 && exit 2; }

command -v x86_64-w64-mingw32-gcc >/dev/null || fail "MinGW is missing: install gcc-mingw-w64-x86-64-win32"
if [ ! -d "$(rustc --print target-libdir --target $target)" ]; then
    [ -d "${RUST_SRC:-}" ] || fail "run \`rustup target add $target\`, or set RUST_SRC"
    export RUSTC_BOOTSTRAP=1 __CARGO_TESTS_ONLY_SRC_ROOT="$RUST_SRC"
    # Those variables would make the next ordinary build start from nothing, if the two shared their work.
    export CARGO_BUILD_BUILD_DIR="${CARGO_TARGET_DIR:-$PWD/target}/windows-build"
    set -- -Zbuild-std=std,panic_unwind
fi
cargo build --release --locked --package ledger-ffi --package ledger-server --target $target "$@"
