# echo "ENCRYPTION_KEYS=$(openssl rand -base64 32)" >> .env   # once; keep this key
# docker compose up --build --wait
# docker compose exec api /keyward consumer create --name admin --abilities consumers:manage

x-keyward: &keyward
  build: .
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  environment:
    DATABASE_URL: postgres://keyward@postgres:5432/keyward?sslmode=disable
    # Outside the URL, the password may have any character.
    PGPASSWORD: ${POSTGRES_PASSWORD:-keyward}
    REDIS_URL: redis://redis:6379
    REDIS_MODE: single
    HTTP_ADDR: 0.0.0.0:8080
    OPS_ADDR: 0.0.0.0:9090
    ENCRYPTION_KEYS: ${ENCRYPTION_KEYS:?make one with openssl rand -base64 32, and keep it}
    # These come from .env or the shell, if they are set there.
    TRUSTED_PROXIES:
    DATABASE_STANDBY_URL:
    STANDBY_MAX_LAG:
    PUBLIC_RATE:
    TRIAL_RATE:
    WEBHOOK_ALLOW:
    WEBHOOK_ALLOW_OWN:
    SMTP_URL:
    STATAMIC_URL:
    KEYGEN_URL:
    PROVIDER_CONNECT_TIMEOUT:
    PROVIDER_TIMEOUT:
    PROVIDER_ATTEMPTS:
    PROVIDER_MAX_WAIT:
    PROVIDER_RATE:
    BULKHEAD_ACCOUNT:
    BULKHEAD_PROVIDER:
    PROVIDER_QUEUE_WAIT:
    BREAKER_FAILURES:
    BREAKER_OPEN_FOR:
    BREAKER_PROBES:
    BREAKER_PROBE_FAILURE_RATE:
    BREAKER_WINDOW:
    BREAKER_MIN_CALLS:
    BREAKER_FAILURE_RATE:
    BREAKER_SLOW_CALL:
    BREAKER_SLOW_RATE:
    CACHE_TTL:
    CACHE_STALE_FOR:
    CACHE_STALE_WAIT:
    SETTLE_WINDOW:
    RECONCILE_EVERY:
    SYNC_EVERY:
    REQUEST_LOG_FOR:
    EVENTS_FOR:
    SHUTDOWN_DELAY:
    GOGC:
    GOMEMLIMIT:
    OTEL_SDK_DISABLED:
    OTEL_SERVICE_NAME:
    OTEL_RESOURCE_ATTRIBUTES:
    OTEL_TRACES_EXPORTER:
    OTEL_TRACES_SAMPLER:
    OTEL_TRACES_SAMPLER_ARG:
    OTEL_EXPORTER_OTLP_ENDPOINT:
    OTEL_EXPORTER_OTLP_TRACES_ENDPOINT:
    OTEL_EXPORTER_OTLP_PROTOCOL:
    OTEL_EXPORTER_OTLP_HEADERS:

services:
  api:
    <<: *keyward
    restart: unless-stopped
    ports:
      - "127.0.0.1:8080:8080"
      # /metrics and pprof. The host's 9090 is left to Prometheus.
      - "127.0.0.1:${OPS_PORT:-9464}:9090"
    # Above the 140 s drain, so that a purchase in flight is never cut short.
    # If you change the provider timeouts, `keyward budget` prints the new drain.
    stop_grace_period: 150s
    healthcheck:
      test: [CMD, /keyward, health]
      interval: 5s
      timeout: 5s
      start_period: 10s
    depends_on:
      migrate:
        condition: service_completed_successfully
      redis:
        condition: service_healthy

  migrate:
    <<: *keyward
    command: [migrate, up]
    healthcheck:
      disable: true
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: keyward
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-keyward}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, because the server that sets up a new volume answers only on a socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=keyward]
      interval: 2s
      retries: 30

  redis:
    image: redis:7-alpine
    restart: unless-stopped
    # Keyward keeps nothing in Redis that it cannot lose.
    command: [redis-server, --save, "", --maxmemory, 256mb, --maxmemory-policy, allkeys-lru]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 2s
      retries: 30

volumes:
  postgres:
