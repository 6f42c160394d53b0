global:
  scrape_interval: 5s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  # LedgerDown and the dashboard look for this job's name.
  - job_name: ledger
    static_configs:
      - targets: ["server:9090", "standby:9090"]
