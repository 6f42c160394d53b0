# Four pods fill one Siege, with 250 bots each. docs/operators/loadtest.md says how to run it and merge their reports.
apiVersion: batch/v1
kind: Job
metadata:
  name: ledger-loadtest
spec:
  completions: 4
  parallelism: 4
  completionMode: Indexed
  # A pod that fails is a finding, so it is not run again, and the others play on.
  backoffLimitPerIndex: 0
  activeDeadlineSeconds: 900
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        fsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: bots
          # Set this to where your cluster pulls the image from.
          image: registry.example.com/ledger-loadtest:0.1.0
          args:
            # Set these three to your server's address, the name in its certificate, and its audience.
            - --server=ledger.example.com:4433
            - --server-name=fleet.ledger.internal
            - --audience=ledger
            - --ca=/secrets/cert.pem
            - --token-key=/secrets/token-key.pem
            - --encounter=Siege
            - --room=siege
            - --players=250
            - --part=$(PART)
            - --duration=2m
            - --json
            - --quiet
          env:
            - name: PART
              valueFrom:
                fieldRef:
                  fieldPath: metadata.annotations['batch.kubernetes.io/job-completion-index']
          resources:
            # A CPU limit would add the bots' own stalls to the latency that they report.
            requests:
              cpu: 500m
              memory: 512Mi
            limits:
              memory: 512Mi
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: secrets
              mountPath: /secrets
              readOnly: true
      volumes:
        - name: secrets
          secret:
            secretName: ledger-loadtest
            defaultMode: 288 # 0440
