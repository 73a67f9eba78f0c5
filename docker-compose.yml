# echo "ENCRYPTION_KEYS=$(openssl rand -base64 32)" >> .env   # once; keep this key
# docker compose up --build --wait
# docker compose exec api /keyward consumer create --name admin --abilities consumers:manage

x-keyward: &keyward
  build: .
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  environment:
    DATABASE_URL: postgres://keyward:${POSTGRES_PASSWORD:-keyward}@postgres:5432/keyward?sslmode=disable
    REDIS_URL: redis://redis:6379
    ENCRYPTION_KEYS: ${ENCRYPTION_KEYS:?make one with openssl rand -base64 32, and keep it}

services:
  api:
    <<: *keyward
    restart: unless-stopped
    ports:
      - "127.0.0.1:8080:8080"
    # Above the 100 s drain, so that a purchase in flight is never cut short.
    # If you change the provider timeouts, `keyward budget` prints the new drain.
    stop_grace_period: 110s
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
