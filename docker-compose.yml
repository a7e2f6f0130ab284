# Put the three secrets in .env beside this file; docs/deployment.md has the commands.
x-allonym: &allonym
  image: allonym:${ALLONYM_IMAGE:-standard}
  # Everything in .env, such as providers' keys and other ALLONYM_ settings, reaches the containers.
  env_file: .env
  environment:
    ALLONYM_SECRET_KEY: ${ALLONYM_SECRET_KEY:?set it in .env}
    DATABASE_URL: postgresql://allonym:${POSTGRES_PASSWORD:?set it in .env}@postgres:5432/allonym
    REDIS_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379/0
  networks: [default, stores]
  restart: unless-stopped
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  pull_policy: never

services:
  web:
    <<: *allonym
    build:
      context: .
      target: ${ALLONYM_IMAGE:-standard}
    pull_policy: build
    command: allonym serve --host 0.0.0.0 --port 8000 --workers ${ALLONYM_WORKERS:-1}
    ports: ["${ALLONYM_LISTEN:-127.0.0.1:8000}:8000"]
    stop_grace_period: 130s # ALLONYM_SHUTDOWN_SECONDS, and a little more
    depends_on:
      postgres: {condition: service_healthy}
      redis: {condition: service_healthy}

  worker:
    <<: *allonym
    command: nice -n 19 celery --app allonym worker --concurrency 2
    healthcheck:
      test: celery --app allonym inspect ping --timeout 10 --destination celery@$$(hostname)
      interval: 60s
      timeout: 30s
      start_period: 30s
    depends_on:
      web: {condition: service_healthy} # which migrates the database

  beat:
    <<: *allonym
    command: celery --app allonym beat
    networks: [stores]
    healthcheck: # Beat saves its schedule after each task that it sends.
      test: find "$$ALLONYM_DATA_DIR" -name 'beat-schedule*' -mmin -2 | grep -q .
      interval: 60s
      start_period: 30s
    depends_on:
      web: {condition: service_healthy}

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: allonym
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    networks: [stores]
    restart: unless-stopped
    healthcheck:
      test: pg_isready --host 127.0.0.1 --username allonym
      interval: 5s
      retries: 12

  redis:
    image: redis:7
    # It holds only queued task ids and rate counters, so nothing is saved.
    command: ["redis-server", "--save", "", "--requirepass", "${REDIS_PASSWORD:?set it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    networks: [stores]
    restart: unless-stopped
    healthcheck:
      test: redis-cli ping | grep -q PONG
      interval: 5s
      retries: 12

networks:
  default:
  stores:
    internal: true

volumes:
  postgres:
