# API_KEY=… POSTGRES_PASSWORD=… docker compose -f examples/deploying/compose.yaml up --build
name: orders

x-replica: &replica
  build: { context: ../.., dockerfile: examples/deploying/Dockerfile }
  environment:
    NODE_ENV: production
    HOST: 0.0.0.0
    API_KEY: ${API_KEY:?Set API_KEY to a long random secret}
    DATABASE_URL: postgres://orders:${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD to letters and digits}@postgres/orders
    PUBLIC_URL: ${PUBLIC_URL:-http://localhost:3000}
    TRUST_PROXY: 172.29.80.0/24
  depends_on:
    postgres: { condition: service_healthy }
  restart: unless-stopped
  # More than the app's `delay` and `timeout` together.
  stop_grace_period: 35s

services:
  replica1: *replica
  replica2: *replica
  replica3: *replica

  proxy:
    image: haproxy:lts-alpine
    volumes: ['./haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro']
    ports: ['127.0.0.1:3000:3000']
    depends_on: [replica1, replica2, replica3]
    restart: unless-stopped

  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: orders
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ['data:/var/lib/postgresql/data']
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, orders]
      interval: 2s
      retries: 30
    restart: unless-stopped

networks:
  default:
    ipam:
      config: [subnet: 172.29.80.0/24]

volumes:
  data:
