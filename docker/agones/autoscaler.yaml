# Keeps servers Ready, so that an update or a burst of allocations always finds some. Each figure is a number of servers.
apiVersion: autoscaling.agones.dev/v1
kind: FleetAutoscaler
metadata:
  name: ledger
spec:
  fleetName: ledger
  policy:
    type: Buffer
    buffer:
      # Agones gives out each server once in a batch of allocations, so this is how many may come at once.
      bufferSize: 10
      minReplicas: 10
      maxReplicas: 110
  sync:
    type: FixedInterval
    fixedInterval:
      seconds: 5
