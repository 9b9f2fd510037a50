# docs/deployment.md leads from here to the first log-in.
name: sitepred

x-sitepred: &sitepred
  build: .
  init: true
  restart: unless-stopped
  environment:
    DATABASE_URL: postgres://sitepred@postgres:5432/sitepred
    # Apart from the URL, where some characters would need escaping.
    PGPASSWORD: &password ${POSTGRES_PASSWORD:?write POSTGRES_PASSWORD=... into the file .env}
    CELERY_BROKER_URL: redis://redis:6379/0
    SITEPRED_ALLOWED_HOSTS: ${SITEPRED_ALLOWED_HOSTS:-}
    SITEPRED_HTTPS: ${SITEPRED_HTTPS:-false}
    SITEPRED_WORKERS: ${SITEPRED_WORKERS:-0}
    SITEPRED_MAX_UPLOAD_MB: ${SITEPRED_MAX_UPLOAD_MB:-2048}
    SITEPRED_MAIL_FROM: ${SITEPRED_MAIL_FROM:-sitepred@localhost}
    EMAIL_URL: ${EMAIL_URL:-}
  volumes:
    - data:/data
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_healthy

x-checks: &checks
  interval: 30s
  timeout: 20s
  start_period: 60s

services:
  web:
    <<: *sitepred
    command: [sitepred, serve, --host, 0.0.0.0, --port, "8000"]
    ports:
      - ${SITEPRED_BIND:-127.0.0.1:8000}:8000
    healthcheck:
      <<: *checks
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health/')"]

  worker:
    <<: *sitepred
    command: [sitepred, worker]
    stop_grace_period: 1m # it finishes the steps that it has begun
    healthcheck:
      <<: *checks
      test: [CMD-SHELL, "celery -A sitepred_web inspect ping --timeout 10 --destination celery@$$(hostname)"]

  sweep:
    <<: *sitepred
    command: [sitepred, sweep]
    healthcheck:
      <<: *checks
      test: [CMD, sitepred, sweep, --once]

  postgres:
    image: postgres:17
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: sitepred
      POSTGRES_DB: sitepred
      POSTGRES_PASSWORD: *password
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      <<: *checks
      interval: 5s
      # Over TCP: while it sets itself up, it answers on its socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, sitepred]

  redis:
    image: redis:7
    restart: unless-stopped
    # It keeps nothing on disk: the sweep replaces the messages that a restart loses.
    command: [redis-server, --save, "", --appendonly, "no"]
    healthcheck:
      <<: *checks
      interval: 5s
      test: [CMD, redis-cli, ping]

volumes:
  data:
  postgres:
