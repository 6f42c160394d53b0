# docs/operators/operations.md says what to do about each.
groups:
  - name: ledger
    rules:
      - alert: LedgerDown
        expr: up{job="ledger"} == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: Prometheus cannot reach the server
      - alert: LedgerTicksLate
        expr: rate(ledger_tick_overruns_total[2m]) > 0.01 * rate(ledger_steps_total[2m])
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Over 1% of steps fall a whole step behind
      - alert: LedgerStalled
        expr: increase(ledger_skipped_steps_total[10m]) > 0
        labels: { severity: warning }
        annotations:
          summary: A room stalled so long that its players saw a pause
      - alert: LedgerRoomPanicked
        expr: increase(ledger_room_panics_total[10m]) > 0
        labels: { severity: critical }
        annotations:
          summary: A room met a fault in Ledger
      - alert: LedgerContentFaults
        expr: increase(ledger_content_faults_total[10m]) > 0
        labels: { severity: warning }
        annotations:
          summary: A rule in the content faulted
      - alert: LedgerReloadFailed
        expr: increase(ledger_failed_reloads_total[10m]) > 0
        labels: { severity: warning }
        annotations:
          summary: A new catalog, certificate or key could not be used
      - alert: LedgerNearlyFull
        expr: ledger_rooms > 0.9 * ledger_max_rooms or ledger_connections > 0.9 * ledger_max_connections
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Over 90% of the rooms or connections allowed are in use
      - alert: LedgerOverloaded
        expr: ledger_overloaded == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The server is too busy to open new rooms
      - alert: LedgerDrainIsLong
        expr: ledger_draining == 1
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: A drain has lasted an hour
      - alert: LedgerClientsDropping
        expr: >-
          sum without (reason) (increase(ledger_disconnects_total{reason=~"Lost|TooSlow"}[5m]))
          > 10 + 0.2 * avg_over_time(ledger_clients[5m])
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: In 5 minutes, a fifth of the clients and 10 more were lost or too slow
      - alert: LedgerPacketLoss
        expr: >-
          rate(ledger_lost_packets_total[5m]) > 0.05 * rate(ledger_udp_sent_packets_total[5m])
          and ledger_clients >= 10
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Over 5% of the packets to 10 or more clients are lost
      - alert: LedgerJournalFailing
        expr: ledger_unjournalled_rooms > 0 or increase(ledger_journal_errors_total[10m]) > 0
        labels: { severity: critical }
        annotations:
          summary: Journals cannot be written, so a crash would lose fights
      - alert: LedgerDiskSlow
        expr: rate(ledger_journal_slow_syncs_total[5m]) > 0.1 * rate(ledger_journal_syncs_total[5m])
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Over 10% of syncs are slow, so a power cut could lose over a second
      # This mostly happens before the first scrape, where increase() would see nothing.
      - alert: LedgerRoomNotRecovered
        expr: >-
          ledger_journals_set_aside_total > 0
          unless ledger_journals_set_aside_total == ledger_journals_set_aside_total offset 10m
        labels: { severity: warning }
        annotations:
          summary: A journal could not be used, and its room is lost
      - alert: LedgerReplayLost
        expr: >-
          ledger_replays_lost_total > 0
          unless ledger_replays_lost_total == ledger_replays_lost_total offset 10m
        labels: { severity: warning }
        annotations:
          summary: A replay could not be written
      - alert: LedgerResultsStuck
        expr: ledger_results_pending > 0 and increase(ledger_results_delivered_total[5m]) == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Results wait, and the backend takes none
      - alert: LedgerResultsDropped
        expr: >-
          ledger_results_dropped_total > 0
          unless ledger_results_dropped_total == ledger_results_dropped_total offset 10m
        labels: { severity: critical }
        annotations:
          summary: A result was given up undelivered
      - alert: LedgerStoreLagging
        expr: ledger_store_lag_seconds > 5
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: The store is not keeping up, so no room opens and results are held back
      - alert: LedgerCertificateExpiring
        # A certificate that browsers can pin lives for 14 days at most, so a week alone would be half its life.
        expr: >-
          ledger_certificate_expiry_timestamp_seconds - time() < 7 * 86400
          unless ledger_certificate_expiry_timestamp_seconds - time()
          > (ledger_certificate_expiry_timestamp_seconds - ledger_certificate_start_timestamp_seconds) / 4
        labels: { severity: warning }
        annotations:
          summary: The certificate or its authority expires within a week, and is in the last quarter of its life
