# Two servers on one store, under load, and with the profile `monitoring`, Prometheus and Grafana. `make up` makes the images and the
# secrets that this needs. docs/operators/containers.md is the manual.

x-confined: &confined
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  logging:
    driver: json-file
    options: { max-size: 10m, max-file: "3" }

services:
  server: &server
    <<: *confined
    image: ${IMAGE:-ledger}:${TAG:-latest}
    environment:
      LEDGER_STORE: file:///store
      LEDGER_SAN: server,${SAN:-localhost}
      LEDGER_TOKEN_KEY: /run/secrets/token-key.pub
      LEDGER_AUDIENCE: ${AUDIENCE:-compose}
      LEDGER_ADMIN_SECRET_FILE: /run/secrets/admin-secret
      LEDGER_DRAIN_GRACE: 5s
      LEDGER_WEB: 0.0.0.0:8080
      # up.sh sets these, since the server cannot know the ports that it is published on.
      LEDGER_WEB_ORIGIN:
      LEDGER_WEB_DIAL:
      # All the bots have one address.
      LEDGER_MAX_CONNECTIONS_PER_ADDRESS: "1024"
    stop_grace_period: 30s
    ports:
      - ${GAME_ADDRESS:-127.0.0.1:4433}:4433/udp
      - ${WEB_ADDRESS:-127.0.0.1:8080}:8080
      - ${HTTP_ADDRESS:-127.0.0.1:9090}:9090
    secrets: [token-key.pub, admin-secret]
    volumes: ["data:/data", "store:/store"]

  # The bots follow their rooms here when the other server stops or is lost.
  standby:
    <<: *server
    ports: []
    volumes: ["standby:/data", "store:/store"]

  bots:
    <<: *confined
    image: ${IMAGE:-ledger}-loadtest:${TAG:-latest}
    command:
      - --server=server:4433
      - --other-server=standby:4433
      - --ca=/run/secrets/cert.pem
      - --token-key=/run/secrets/token-key.pem
      - --audience=${AUDIENCE:-compose}
      - --raids=${RAIDS:-1}
      - --room=raid
      - --stand-in
      - --duration=1h
      - --allow-reconnects
    secrets: [cert.pem, token-key.pem]
    depends_on:
      server: { condition: service_healthy }

  prometheus:
    <<: *confined
    profiles: [monitoring]
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9091:9090"]
    volumes: ["./prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]

  grafana:
    <<: *confined
    profiles: [monitoring]
    image: grafana/grafana:12.1.0
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_SECURITY_ADMIN_PASSWORD__FILE: /run/secrets/grafana-password
    ports: ["127.0.0.1:3000:3000"]
    secrets: [grafana-password]
    tmpfs: [/tmp]
    volumes:
      - ./grafana/provisioning:/etc/grafana/provisioning:ro
      - ./grafana/dashboards:/var/lib/grafana/dashboards:ro
      - grafana:/var/lib/grafana

secrets:
  admin-secret: { file: "${SECRETS:-./secrets}/admin-secret" }
  cert.pem: { file: "${SECRETS:-./secrets}/cert.pem" }
  grafana-password: { file: "${SECRETS:-./secrets}/grafana-password" }
  token-key.pem: { file: "${SECRETS:-./secrets}/token-key.pem" }
  token-key.pub: { file: "${SECRETS:-./secrets}/token-key.pub" }

volumes:
  data:
  grafana:
  prometheus:
  standby:
  store:
