apiVersion: 1
providers:
  - name: Ledger
    type: file
    options:
      path: /var/lib/grafana/dashboards
