#!/bin/sh
# Checks Prometheus's settings, runs the alerts' tests, and parses the dashboard's queries. It needs promtool and jq.
set -eu
cd "$(dirname "$0")"
promtool check config --lint-fatal prometheus.yml
promtool test rules alerts.test.yml

sed -n 's/.*- alert: //p' alerts.yml | while read -r alert; do
    grep -q "alertname=\"$alert\"" alerts.test.yml || { echo "no test makes $alert fire" >&2; exit 1; }
done

# promtool parses only rules, so each query becomes one.
rules=$(mktemp)
trap 'rm -f "$rules"' EXIT
jq -e '[.panels[].targets[]?.expr | gsub("\\$__rate_interval"; "1m")] | select(length > 0)
    | {groups: [{name: "dashboard", rules: [to_entries[] | {record: "query_\(.key)", expr: .value}]}]}' \
    ../grafana/dashboards/ledger.json >"$rules"
promtool check rules "$rules"
