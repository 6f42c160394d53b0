# Each alert fires for the server "ill", and not for "well", which is often just short of it.
rule_files: [alerts.yml]
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series:
      - { series: 'up{instance="ill", job="ledger"}', values: 0x35 }
      - { series: 'up{instance="well", job="ledger"}', values: 1x18 0 1x16 }
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="LedgerDown", alertstate="firing"})
        eval_time: 19m
        exp_samples: [{ labels: '{instance="ill"}', value: 1 }]
  - interval: 1m
    input_series:
      - { series: 'ledger_tick_overruns_total{instance="ill"}', values: 0+72x35 }
      - { series: 'ledger_tick_overruns_total{instance="well"}', values: 0+18x35 }
      - { series: 'ledger_steps_total{instance="ill"}', values: 0+3600x35 }
      - { series: 'ledger_steps_total{instance="well"}', values: 0+3600x35 }
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="LedgerTicksLate", alertstate="firing"})
        eval_time: 19m
        exp_samples: [{ labels: '{instance="ill"}', value: 1 }]
  - interval: 1m
    input_series:
      - { series: 'ledger_skipped_steps_total{instance="ill"}', values: 0x15 1x20 }
      - { series: 'ledger_skipped_steps_total{instance="well"}', values: 0x35 }
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="LedgerStalled", alertstate="firing"})
        eval_time: 19m
        exp_samples: [{ labels: '{instance="ill"}', value: 1 }]
  - interval: 1m
    input_series:
      - { series: 'ledger_room_panics_total{instance="ill"}', values: 0x15 1x20 }
      - { series: 'ledger_room_panics_total{instance="well"}', values: 0x35 }
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="LedgerRoomPanicked", alertstate="firing"})
        eval_time: 19m
        exp_samples: [{ labels: '{instance="ill"}', value: 1 }]
  - interval: 1m
    input_series:
      - { series: 'ledger_content_faults_total{instance="ill"}', values: 0x15 1x20 }
      - { series: 'ledger_content_faults_total{instance="well"}', values: 0x35 }
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="LedgerContentFaults", alertstate="firing"})
        eval_time: 19m
        exp_samples: [{ labels: '{instance="ill"}', value: 1 }]
  - interval: 1m
    input_series:
      - { series: 'ledger_failed_reloads_total{instance="ill"}', values: 0x15 1x20 }
      - { series: 'ledger_failed_reloads_total{instance="well"}', values: 0x35 }
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="LedgerReloadFailed", alertstate="firing"})
        eval_time: 19m
        exp_samples: [{ labels: '{instance="ill"}', value: 1 }]
  - interval: 1m
    input_series:
      - { series: 'ledger_rooms{instance="ill"}', values: 95x35 }
      - { series: 'ledger_rooms{instance="well"}', values: 90x35 }
      - { series: 'ledger_max_rooms{instance="ill"}', values: 100x35 }
      - { series: 'ledger_max_rooms{instance="well"}', values: 100x35 }
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="LedgerNearlyFull", alertstate="firing"})
        eval_time: 19m
        exp_samples: [{ labels: '{instance="ill"}', value: 1 }]
  - interval: 1m
    input_series:
      - { series: 'ledger_overloaded{instance="ill"}', values: 1x35 }
      - { series: 'ledger_overloaded{instance="well"}', values: 0x16 1x19 }
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="LedgerOverloaded", alertstate="firing"})
        eval_time: 19m
        exp_samples: [{ labels: '{instance="ill"}', value: 1 }]
  - interval: 1m
    input_series:
      - { series: 'ledger_draining{instance="ill"}', values: 1x90 }
      - { series: 'ledger_draining{instance="well"}', values: 0x30 1x60 }
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="LedgerDrainIsLong", alertstate="firing"})
        eval_time: 70m
        exp_samples: [{ labels: '{instance="ill"}', value: 1 }]
  - interval: 1m
    input_series:
      - { series: 'ledger_disconnects_total{instance="ill", reason="Lost"}', values: 0+8x35 }
      - { series: 'ledger_disconnects_total{instance="well", reason="Lost"}', values: 0+4x35 }
      - { series: 'ledger_disconnects_total{instance="ill", reason="Left"}', values: 0x35 }
      - { series: 'ledger_disconnects_total{instance="well", reason="Left"}', values: 0+50x35 }
      - { series: 'ledger_clients{instance="ill"}', values: 100x35 }
      - { series: 'ledger_clients{instance="well"}', values: 100x35 }
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="LedgerClientsDropping", alertstate="firing"})
        eval_time: 19m
        exp_samples: [{ labels: '{instance="ill"}', value: 1 }]
  - interval: 1m
    input_series:
      - { series: 'ledger_lost_packets_total{instance="ill"}', values: 0+60x35 }
      - { series: 'ledger_lost_packets_total{instance="well"}', values: 0+40x35 }
      - { series: 'ledger_udp_sent_packets_total{instance="ill"}', values: 0+1000x35 }
      - { series: 'ledger_udp_sent_packets_total{instance="well"}', values: 0+1000x35 }
      - { series: 'ledger_clients{instance="ill"}', values: 10x35 }
      - { series: 'ledger_clients{instance="well"}', values: 10x35 }
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="LedgerPacketLoss", alertstate="firing"})
        eval_time: 19m
        exp_samples: [{ labels: '{instance="ill"}', value: 1 }]
  - interval: 1m
    input_series:
      - { series: 'ledger_journal_errors_total{instance="ill"}', values: 0x15 1x20 }
      - { series: 'ledger_journal_errors_total{instance="well"}', values: 0x35 }
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="LedgerJournalFailing", alertstate="firing"})
        eval_time: 19m
        exp_samples: [{ labels: '{instance="ill"}', value: 1 }]
  - interval: 1m
    input_series:
      - { series: 'ledger_journal_slow_syncs_total{instance="ill"}', values: 0+12x35 }
      - { series: 'ledger_journal_slow_syncs_total{instance="well"}', values: 0+3x35 }
      - { series: 'ledger_journal_syncs_total{instance="ill"}', values: 0+60x35 }
      - { series: 'ledger_journal_syncs_total{instance="well"}', values: 0+60x35 }
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="LedgerDiskSlow", alertstate="firing"})
        eval_time: 19m
        exp_samples: [{ labels: '{instance="ill"}', value: 1 }]
  - interval: 1m
    input_series:
      - { series: 'ledger_journals_set_aside_total{instance="ill"}', values: _x15 1x20 }
      - { series: 'ledger_journals_set_aside_total{instance="well"}', values: 1x35 }
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="LedgerRoomNotRecovered", alertstate="firing"})
        eval_time: 19m
        exp_samples: [{ labels: '{instance="ill"}', value: 1 }]
  - interval: 1m
    input_series:
      - { series: 'ledger_replays_lost_total{instance="ill"}', values: 0x15 1x20 }
      - { series: 'ledger_replays_lost_total{instance="well"}', values: 0x35 }
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="LedgerReplayLost", alertstate="firing"})
        eval_time: 19m
        exp_samples: [{ labels: '{instance="ill"}', value: 1 }]
  - interval: 1m
    input_series:
      - { series: 'ledger_results_pending{instance="ill"}', values: 3x35 }
      - { series: 'ledger_results_pending{instance="well"}', values: 3x35 }
      - { series: 'ledger_results_delivered_total{instance="ill"}', values: 4x35 }
      - { series: 'ledger_results_delivered_total{instance="well"}', values: 0+1x35 }
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="LedgerResultsStuck", alertstate="firing"})
        eval_time: 19m
        exp_samples: [{ labels: '{instance="ill"}', value: 1 }]
  - interval: 1m
    input_series:
      - { series: 'ledger_results_dropped_total{instance="ill"}', values: 0x15 1x20 }
      - { series: 'ledger_results_dropped_total{instance="just started"}', values: _x15 1x20 }
      - { series: 'ledger_results_dropped_total{instance="well"}', values: 0x35 }
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="LedgerResultsDropped", alertstate="firing"})
        eval_time: 19m
        exp_samples: [{ labels: '{instance="ill"}', value: 1 }, { labels: '{instance="just started"}', value: 1 }]
  - interval: 1m
    input_series:
      - { series: 'ledger_certificate_expiry_timestamp_seconds{instance="ill"}', values: 518400x35 }
      - { series: 'ledger_certificate_expiry_timestamp_seconds{instance="well"}', values: 691200x35 }
      - { series: 'ledger_certificate_start_timestamp_seconds{instance="ill"}', values: -7257600x35 }
      - { series: 'ledger_certificate_start_timestamp_seconds{instance="well"}', values: -7084800x35 }
      # Each of these lives for 13 days, and has 6 or 2 left.
      - { series: 'ledger_certificate_expiry_timestamp_seconds{instance="short and well"}', values: 518400x35 }
      - { series: 'ledger_certificate_start_timestamp_seconds{instance="short and well"}', values: -604800x35 }
      - { series: 'ledger_certificate_expiry_timestamp_seconds{instance="short and ill"}', values: 172800x35 }
      - { series: 'ledger_certificate_start_timestamp_seconds{instance="short and ill"}', values: -950400x35 }
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="LedgerCertificateExpiring", alertstate="firing"})
        eval_time: 19m
        exp_samples: [{ labels: '{instance="ill"}', value: 1 }, { labels: '{instance="short and ill"}', value: 1 }]
  - interval: 1m
    input_series:
      - { series: 'ledger_store_lag_seconds{instance="ill"}', values: 0x15 60+60x20 }
      - { series: 'ledger_store_lag_seconds{instance="well"}', values: 0x18 7 0x15 }
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="LedgerStoreLagging", alertstate="firing"})
        eval_time: 19m
        exp_samples: [{ labels: '{instance="ill"}', value: 1 }]
