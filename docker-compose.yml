# Set LEAKLAB_DATABASE_PASSWORD and LEAKLAB_REDIS_PASSWORD, to letters and digits, in `.env`.
name: leaklab

x-confined: &confined
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-leaklab: &leaklab
  <<: *confined
  build: {context: ., dockerfile: images/Dockerfile, target: server}
  environment:
    LEAKLAB_DATABASE_URL: postgresql://leaklab:${LEAKLAB_DATABASE_PASSWORD:?choose one}@postgres/leaklab
    LEAKLAB_REDIS_URL: redis://:${LEAKLAB_REDIS_PASSWORD:?choose one}@redis/0
  depends_on:
    migrations: {condition: service_completed_successfully}
    redis: {condition: service_healthy}

services:
  postgres:
    <<: *confined
    image: postgres:15-bookworm
    user: postgres
    environment:
      POSTGRES_USER: leaklab
      POSTGRES_PASSWORD: ${LEAKLAB_DATABASE_PASSWORD:?choose one}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=leaklab]
      interval: 3s
      retries: 20

  redis:
    <<: *confined
    image: redis:7-bookworm
    user: redis
    environment:
      REDISCLI_AUTH: ${LEAKLAB_REDIS_PASSWORD:?choose one}
    # On standard input, so that no list of processes shows the password.
    command:
      - sh
      - -c
      - |
        exec redis-server - <<END
        save ""
        requirepass $$REDISCLI_AUTH
        END
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 3s
      retries: 20

  migrations:
    <<: *leaklab
    restart: "no"
    command: [db, migrate]
    healthcheck: {disable: true}
    depends_on:
      postgres: {condition: service_healthy}

  server:
    <<: *leaklab
    ports: ["127.0.0.1:${LEAKLAB_PORT:-8000}:8000"]

  worker:
    <<: *leaklab
    build: {context: ., dockerfile: images/Dockerfile, target: worker}
    volumes: ["cache:/var/lib/leaklab"]
    stop_grace_period: 30s

volumes:
  database:
  cache:
