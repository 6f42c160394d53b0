#!/usr/bin/env bash
# The archive's binaries run the raid, from the archive's content, outside the checkout.
# shellcheck source=docker/tests/support.sh
. docker/tests/support.sh

archive=$(sh docker/dist.sh "$STATIC" "$scratch")
cd "$scratch"
sha256sum --check --quiet "$archive.sha256"
echo "✓ the checksum matches"
tar --extract --file "$archive"
cd "${archive%.tar.gz}"
[ -s docs/operators/containers.md ] || fail "the docs are missing"

bin/ledger play content/raid >played || fail "the raid's plays fail: $(cat played)"
tail -n 1 played
report=$(LEDGER_CONTENT=content/raid/raid.ledger sh with-server.sh bin --duration 20s --json --quiet)
expect "bots play the raid" "$report" ".connected == $seats and .raid.hits_per_s > 0 and .hash_checks > 0 and .failures == []"
