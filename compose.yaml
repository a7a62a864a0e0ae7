# PostgreSQL, the API and two workers. Set POSTGRES_PASSWORD (letters and digits) and PROPENSE_API_KEY first.

x-propense: &propense
  build: .
  image: propense
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  environment:
    PROPENSE_DATABASE_URL: postgresql://propense:${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}@database/propense
    PROPENSE_API_KEY: ${PROPENSE_API_KEY:?set PROPENSE_API_KEY}
  volumes:
    - store:/models_store
  depends_on:
    database:
      condition: service_healthy

services:
  database:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: propense
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=propense]
      interval: 2s
      retries: 30

  api:
    <<: *propense
    command: [serve, --workers, "0", --http-workers, "2"]
    ports:
      - 127.0.0.1:8000:8000

  worker:
    <<: *propense
    command: [worker]
    healthcheck:
      disable: true
    deploy:
      replicas: 2

volumes:
  database:
  store:
