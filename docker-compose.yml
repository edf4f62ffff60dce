# Temporal, two workers and Prometheus on one machine. See docs/fleet.md.
#
# This Temporal has no authentication, and whoever reaches it can remove nodes. Keep its ports on loopback.
name: unseat

x-worker: &worker
  build: {context: ., dockerfile: deploy/Dockerfile}
  command: [--clusters, /etc/unseat/clusters, --task-queue, unseat, --listen, ":9464"]
  environment:
    TEMPORAL_ADDRESS: temporal:7233
    TEMPORAL_NAMESPACE: default
    HOME: /home/unseat
  # It must be able to read the keys.
  user: ${UNSEAT_USER:-65532:65532}
  volumes:
    - {type: bind, source: "${UNSEAT_CLUSTERS:-./deploy/clusters}", target: /etc/unseat/clusters, read_only: true, bind: {create_host_path: false}}
    - {type: bind, source: "${UNSEAT_SSH:-./deploy/ssh}", target: /home/unseat/.ssh, read_only: true, bind: {create_host_path: false}}
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  healthcheck:
    test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9464/readyz"]
    interval: 10s
  # Longer than the worker's --stop-timeout.
  stop_grace_period: 30s
  restart: unless-stopped
  depends_on:
    temporal: {condition: service_healthy}

services:
  postgresql:
    image: postgres:16.10-alpine
    environment:
      POSTGRES_USER: temporal
      POSTGRES_PASSWORD: &password ${POSTGRES_PASSWORD:-temporal}
    volumes: ["postgresql:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, temporal]
      interval: 2s
      retries: 60
    restart: unless-stopped

  temporal:
    image: temporalio/auto-setup:1.29.7
    environment:
      DB: postgres12
      DB_PORT: "5432"
      POSTGRES_SEEDS: postgresql
      POSTGRES_USER: temporal
      POSTGRES_PWD: *password
      # Finished runs are the audit record.
      DEFAULT_NAMESPACE_RETENTION: 2160h
    ports: ["127.0.0.1:7233:7233"]
    healthcheck:
      test: [CMD, temporal, operator, namespace, describe, --namespace, default, --address, "temporal:7233"]
      interval: 5s
      retries: 60
    restart: unless-stopped
    depends_on:
      postgresql: {condition: service_healthy}

  ui:
    image: temporalio/ui:2.51.0
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_NOTIFY_ON_NEW_VERSION: "false"
    ports: ["127.0.0.1:8233:8080"]
    restart: unless-stopped
    depends_on:
      temporal: {condition: service_healthy}

  worker-1: *worker
  worker-2: *worker

  prometheus:
    image: prom/prometheus:v3.5.0
    volumes:
      - ./deploy/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./deploy/alerts.yml:/etc/prometheus/alerts.yml:ro
      - prometheus:/prometheus
    ports: ["127.0.0.1:9090:9090"]
    restart: unless-stopped

volumes:
  postgresql:
  prometheus:
