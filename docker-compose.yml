# Hotwash on PostgreSQL. It starts only once four secrets are set; docs/operations.md shows how to make them.
name: hotwash

x-environment: &environment
  HOTWASH_REDIS_URL: redis://:${REDIS_PASSWORD:?set REDIS_PASSWORD in .env}@redis:6379/0
  HOTWASH_DATABASE_URL: postgresql://hotwash:${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}@postgres:5432/hotwash
  HOTWASH_HEARTBEAT_FILE: /tmp/hotwash.alive
  # In a container, 127.0.0.1 is the container. These lead `ollama:`, `vllm:` and `llamacpp:` to the host.
  OLLAMA_BASE_URL: ${OLLAMA_BASE_URL:-http://host.docker.internal:11434/v1}
  VLLM_BASE_URL: ${VLLM_BASE_URL:-http://host.docker.internal:8000/v1}
  LLAMACPP_BASE_URL: ${LLAMACPP_BASE_URL:-http://host.docker.internal:8080/v1}
  # Held back from .env: a folder of the host, and secrets that only one service needs.
  HOTWASH_HOME: ""
  HOTWASH_TOKEN: ""
  FLOWER_PASSWORD: ""
  # All else in .env arrives through `env_file`. These may also come from the shell.
  HOTWASH_LLM: ${HOTWASH_LLM:-}
  HOTWASH_LLM_BASE_URL: ${HOTWASH_LLM_BASE_URL:-}
  HOTWASH_LLM_API_KEY: ${HOTWASH_LLM_API_KEY:-}
  HOTWASH_TIMEZONE: ${HOTWASH_TIMEZONE:-}
  HOTWASH_REFLECT_DAYS: ${HOTWASH_REFLECT_DAYS:-}
  HOTWASH_REFLECT_HOUR: ${HOTWASH_REFLECT_HOUR:-}
  HOTWASH_ALLOWED_HOSTS: ${HOTWASH_ALLOWED_HOSTS:-}
  HOTWASH_SEARCH_URL: ${HOTWASH_SEARCH_URL:-}
  HOTWASH_NOTIFY_URLS: ${HOTWASH_NOTIFY_URLS:-}
  HOTWASH_KEEP_JOBS_DAYS: ${HOTWASH_KEEP_JOBS_DAYS:-}
  HOTWASH_KEEP_TRACES_DAYS: ${HOTWASH_KEEP_TRACES_DAYS:-}
  HOTWASH_KEEP_BRIEFINGS_DAYS: ${HOTWASH_KEEP_BRIEFINGS_DAYS:-}
  HOTWASH_LOG_FORMAT: ${HOTWASH_LOG_FORMAT:-}
  HOTWASH_LOG_LEVEL: ${HOTWASH_LOG_LEVEL:-}

# The checks over HTTP pass by any proxy that .env names.
x-checks: &checks
  interval: 10s
  timeout: 5s
  retries: 3
  start_period: 30s

x-hotwash: &hotwash
  build:
    context: .
    dockerfile: ops/Dockerfile
  init: true
  # Workers exit when they lose Redis, and count on being restarted.
  restart: unless-stopped
  env_file:
    - path: .env
      required: false
  environment: *environment
  extra_hosts:
    - host.docker.internal:host-gateway
  volumes:
    - models:/models
  depends_on:
    redis:
      condition: service_healthy
    migrate:
      condition: service_completed_successfully
  healthcheck:
    <<: *checks
    test: ["CMD-SHELL", 'find "$$HOTWASH_HEARTBEAT_FILE" -mmin -1 | grep -q .']

services:
  redis:
    image: redis:7-alpine
    restart: unless-stopped
    command: ["redis-server", "/etc/hotwash/redis.conf", "--requirepass", "${REDIS_PASSWORD:?set REDIS_PASSWORD in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set REDIS_PASSWORD in .env}
    ports:
      - 127.0.0.1:8479:6379
    volumes:
      - ./ops/redis.conf:/etc/hotwash/redis.conf:ro
      - redis:/data
    healthcheck:
      <<: *checks
      test: ["CMD-SHELL", "redis-cli -p 6379 ping | grep -q PONG"]

  postgres:
    image: postgres:17-alpine
    restart: unless-stopped
    environment:
      POSTGRES_USER: hotwash
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      <<: *checks
      # Over TCP: the server that only initialises the database listens on a socket alone.
      test: ["CMD", "pg_isready", "-h", "127.0.0.1", "-p", "5432", "-U", "hotwash"]

  migrate:
    <<: *hotwash
    command: ["hotwash", "migrate"]
    restart: on-failure:5
    depends_on:
      postgres:
        condition: service_healthy
    healthcheck:
      disable: true

  intake:
    <<: *hotwash
    command: ["hotwash", "serve", "intake"]

  worker-learn:
    <<: *hotwash
    command: celery -A workers worker --hostname=learn@%h --queues=learn --concurrency=2 --without-gossip --without-mingle

  worker-spark:
    <<: *hotwash
    command: celery -A workers worker --hostname=spark@%h --queues=spark --pool=threads --concurrency=72 --without-gossip --without-mingle

  worker-loops:
    <<: *hotwash
    command: celery -A workers worker --hostname=loops@%h --queues=hypotheses,reflect,beliefs --pool=threads --concurrency=32 --without-gossip --without-mingle

  beat:
    <<: *hotwash
    command: celery -A workers beat

  api:
    <<: *hotwash
    command: ["hotwash", "serve", "api"]
    environment:
      <<: *environment
      HOTWASH_HOST: 0.0.0.0
      HOTWASH_PORT: "8470"
      HOTWASH_TOKEN: ${HOTWASH_TOKEN:?set HOTWASH_TOKEN in .env}
      # The dashboard passes its visitors on to Flower.
      FLOWER_BASIC_AUTH: operator:${FLOWER_PASSWORD:?set FLOWER_PASSWORD in .env}
      HOTWASH_FLOWER_HOST: flower
      HOTWASH_FLOWER_PORT: "5555"
    ports:
      - 127.0.0.1:8470:8470
    healthcheck:
      <<: *checks
      test: ["CMD", "python", "-c", "import urllib.request as web; web.build_opener(web.ProxyHandler({})).open('http://127.0.0.1:8470/readyz')"]

  flower:
    <<: *hotwash
    command: ["hotwash", "serve", "flower"]
    environment:
      <<: *environment
      FLOWER_BASIC_AUTH: operator:${FLOWER_PASSWORD:?set FLOWER_PASSWORD in .env}
      HOTWASH_FLOWER_HOST: 0.0.0.0
      HOTWASH_FLOWER_PORT: "5555"
      HOTWASH_HOME: /history
    volumes:
      - history:/history
    ports:
      - 127.0.0.1:5555:5555
    healthcheck:
      <<: *checks
      test: ["CMD", "python", "-c", "import urllib.request as web; web.build_opener(web.ProxyHandler({})).open('http://127.0.0.1:5555/healthcheck')"]

volumes:
  history:
  models:
  postgres:
  redis:
