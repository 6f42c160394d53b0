# docs/operators/fleets.md is the manual, and says how to make the three Secrets.
apiVersion: agones.dev/v1
kind: Fleet
metadata:
  name: ledger
spec:
  # The autoscaler sets the number of replicas.
  scheduling: Packed
  # An update never deletes an Allocated server. It labels it, and the server drains.
  allocationOverflow:
    labels:
      ledger/drain: "true"
  template:
    spec:
      ports:
        - name: game
          portPolicy: Dynamic
          protocol: UDP
          containerPort: 4433
      counters:
        rooms:
          count: 0
          # This is a starting point: measure what your content needs.
          capacity: 10
      health:
        initialDelaySeconds: 10
        periodSeconds: 5
        failureThreshold: 3
      # A node's upgrade may evict it, since that allows the grace below. The cluster's autoscaler would not.
      eviction:
        safe: OnUpgrade
      template:
        spec:
          # This allows for LEDGER_DRAIN_GRACE and for the time to deliver results.
          terminationGracePeriodSeconds: 1920
          # A Service named ledger-... would otherwise set LEDGER_... variables.
          enableServiceLinks: false
          securityContext:
            fsGroup: 65532
            seccompProfile:
              type: RuntimeDefault
          containers:
            - name: ledger
              image: ledger
              # It has LEDGER_STORE, and the bucket's credentials.
              envFrom:
                - secretRef:
                    name: ledger-store
              env:
                # A pod has its GameServer's name, so a token is good on one server only.
                - name: LEDGER_AUDIENCE
                  valueFrom:
                    fieldRef:
                      fieldPath: metadata.name
                - name: LEDGER_TOKEN_KEY
                  value: /secrets/tokens/token-key.pub
                - name: LEDGER_CA_CERT
                  value: /secrets/ca/tls.crt
                - name: LEDGER_CA_KEY
                  value: /secrets/ca/tls.key
                # Clients dial a node's address, and expect this name.
                - name: LEDGER_SAN
                  value: fleet.ledger.internal
                # A drain waits this long for the fights whose clients cannot follow them to another server.
                - name: LEDGER_DRAIN_GRACE
                  value: 30m
                # For a game in a browser, name its page's origin.
                - name: LEDGER_WEB_ORIGIN
                  value: https://game.example.com
                - name: LEDGER_LOG_FORMAT
                  value: json
              ports:
                - name: http
                  containerPort: 9090
              resources:
                requests:
                  cpu: "1"
                  memory: 512Mi
                  ephemeral-storage: 2Gi
                # A CPU limit would stall the rooms while a replay is being made.
                limits:
                  memory: 512Mi
              securityContext:
                runAsNonRoot: true
                readOnlyRootFilesystem: true
                allowPrivilegeEscalation: false
                capabilities:
                  drop: [ALL]
              volumeMounts:
                - name: data
                  mountPath: /data
                - name: ca
                  mountPath: /secrets/ca
                  readOnly: true
                - name: tokens
                  mountPath: /secrets/tokens
                  readOnly: true
          volumes:
            - name: data
              emptyDir: {}
            - name: ca
              secret:
                secretName: ledger-ca
                defaultMode: 288 # 0440
            - name: tokens
              secret:
                secretName: ledger-tokens
