# shellcheck shell=bash
# What the cases with a store share: MinIO, two servers on it, and bots in mid-raid on the first.
# shellcheck source=docker/tests/support.sh
. docker/tests/support.sh

store=$own-store key=ledger-test-key secret=ledger-test-secret
minio=$(command -v minio) || fail "this needs minio, a static build of which is conda-forge's minio-server"

s3() {
    local path=$1
    shift
    curl --fail --silent --show-error --noproxy '*' --max-time 30 --aws-sigv4 aws:amz:us-east-1:s3 --user "$key:$secret" \
        --header 'x-amz-content-sha256: UNSIGNED-PAYLOAD' "$@" "http://$(address_of "$store"):9000/fights$path"
}
stored() { s3 '' | grep --only-matching "<Key>fleet/$1/[^<]*" | cut --characters 6-; }
metric() { get /metrics | awk -v name="ledger_$1" '$1 == name { print $2 }'; }
metric_is() { metric "$1" | jq --exit-status ". $2"; }

# Makes one of the servers the one that `get` and `room` ask.
use() { server=$own-$1 && await_server; }

# launch_on_store NAME SECRET. Its journals are small, so that they are rotated in mid-fight, as in a long one.
launch_on_store() {
    launch "$own-$1" --network-alias "$1" --volume "$own-keys:/keys:ro" --volume "$scratch/secret:/secret:ro" \
        --env AWS_ENDPOINT=http://store:9000 --env AWS_ALLOW_HTTP=true --env AWS_REGION=us-east-1 \
        --env "AWS_ACCESS_KEY_ID=$key" --env "AWS_SECRET_ACCESS_KEY=$2" "$IMAGE:$TAG" \
        serve --store s3://fights/fleet --san server --token-key /keys/token-key.pub --audience test \
        --admin-secret-file /secret --grace 10m --drain-grace 10m --no-overload-control --journal-size 4KiB
}

start_raid_on_store() {
    prepare
    launch "$store" --network-alias store --no-healthcheck --volume "$(realpath "$minio"):/minio:ro" --entrypoint /minio \
        --env HOME=/data --env MINIO_UPDATE=off --env MINIO_BROWSER=off --env "MINIO_ROOT_USER=$key" \
        --env "MINIO_ROOT_PASSWORD=$secret" "$IMAGE:$TAG" server /data/objects --address :9000
    await "the bucket is made" "$store" s3 '' --request PUT
    for name in second first; do
        launch_on_store $name $secret
        use $name
        docker cp "$server:/data/cert.pem" - | tar --extract --to-stdout --file -
    done >"$scratch/trusted.pem"
    chmod 644 "$scratch/trusted.pem"
    launch "$bots" --volume "$scratch/trusted.pem:/trusted.pem:ro" --volume "$own-keys:/keys:ro" "$IMAGE-loadtest:$TAG" \
        --server first:4433 --other-server second:4433 --server-name server --ca /trusted.pem \
        --token-key /keys/token-key.pem --audience test --encounter Kiln --room raid --json --one-fight --allow-reconnects
    await_mid_fight
    await "the fight's start has left the journal" "$server" stored recordings
}

# The fight that `before` shows ends in one result, and in a replay that starts where the fight did.
expect_one_history() {
    local fight replay result
    expect_clean_report
    fight=$(jq --raw-output .fight.id <<<"$before")
    has_result() { stored results | grep "$fight-raid.json"; }
    await "the store has the result" "$store" has_result
    expect "the store has one result of the fight" "$(has_result | wc --lines)" '. == 1'
    result=$(s3 "/$(has_result)")
    expect "it has the outcome that the bots saw" "$result" "(.outcome == \"won\") == $(jq .fight.won <<<"$report")
        and .outcome != \"abandoned\""
    replay=$(jq --raw-output .replay <<<"$result")
    await "the store has the replay" "$store" s3 "/fleet/replays/$replay" --output "$scratch/fight.replay"
    "$STATIC/ledger" replay "$scratch/fight.replay" --verify >"$scratch/verified" 2>&1 ||
        fail "the replay does not verify: $(cat "$scratch/verified")"
    "$STATIC/ledger" replay "$scratch/fight.replay" >"$scratch/summary"
    ! grep 'the log lacks' "$scratch/summary" || fail "the replay is not whole"
    echo "✓ its replay is whole, and verifies"
}
