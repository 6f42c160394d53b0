# Books one room: on a server that is in use if there is one, and else on a fresh one.
apiVersion: allocation.agones.dev/v1
kind: GameServerAllocation
spec:
  scheduling: Packed
  # The fullest server is chosen first, so that the others can empty and end.
  priorities:
    - type: Counter
      key: rooms
      order: Ascending
  # Keep minAvailable in both: a server that is full or leaving refuses allocations by having no spare capacity.
  selectors:
    - gameServerState: Allocated
      matchLabels:
        agones.dev/fleet: ledger
      matchExpressions:
        - key: ledger/drain
          operator: DoesNotExist
      counters:
        rooms:
          minAvailable: 1
    - gameServerState: Ready
      matchLabels:
        agones.dev/fleet: ledger
      counters:
        rooms:
          minAvailable: 1
  counters:
    rooms:
      action: Increment
      amount: 1
