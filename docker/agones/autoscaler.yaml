# Keeps spare rooms in the fleet. Each figure is a number of rooms.
apiVersion: autoscaling.agones.dev/v1
kind: FleetAutoscaler
metadata:
  name: ledger
spec:
  fleetName: ledger
  policy:
    type: Counter
    counter:
      key: rooms
      bufferSize: 10
      minCapacity: 20
      maxCapacity: 1000
  sync:
    type: FixedInterval
    fixedInterval:
      seconds: 10
