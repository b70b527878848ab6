# Neo4j, a worker and the web app. See docs/scheduler.md.
x-webdelta: &webdelta
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  env_file: .env
  environment:
    NEO4J_URI: bolt://neo4j:7687
    NEO4J_PASSWORD: ${NEO4J_PASSWORD:?Set NEO4J_PASSWORD in .env, to 8 characters or more}
    WEBDELTA_TOKEN: ${WEBDELTA_TOKEN:?Set WEBDELTA_TOKEN in .env, to 16 characters or more}
    # Notices link to the app here. Behind a proxy, set the address that people use in .env.
    WEBDELTA_URL: ${WEBDELTA_URL:-http://127.0.0.1:8470/}
  volumes:
    - home:/data
  depends_on:
    neo4j:
      condition: service_healthy

services:
  neo4j:
    image: neo4j:5.26
    restart: unless-stopped
    # Docker kills after 10 s by default, which can be in the middle of the last checkpoint.
    stop_grace_period: 2m
    # The image's own NEO4J_AUTH refuses a password with a slash.
    entrypoint: [tini, -g, --, bash, -ec]
    command:
      - >-
        neo4j-admin dbms set-initial-password -- "$$INITIAL_PASSWORD";
        chown -R neo4j:neo4j /data/dbms /logs;
        exec /startup/docker-entrypoint.sh neo4j
    ports:
      - 127.0.0.1:7474:7474
      - 127.0.0.1:7687:7687
    environment:
      INITIAL_PASSWORD: ${NEO4J_PASSWORD:?Set NEO4J_PASSWORD in .env, to 8 characters or more}
      NEO4J_server_memory_heap_max__size: 2g
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_client_allow__telemetry: "false"
      NEO4J_dbms_security_allow__csv__import__from__file__urls: "false"
      NEO4J_db_checkpoint_interval_time: 30s
      NEO4J_db_tx__log_rotation_retention__policy: keep_none
      # A write that met a full disk leaves the log a torn end, and by default Neo4j then never starts again.
      NEO4J_internal_dbms_tx__log_fail__on__corrupted__log__files: "false"
    volumes:
      - data:/data
    healthcheck:
      test: [CMD, wget, --quiet, --spider, "http://localhost:7474/"]
      interval: 10s
      retries: 12

  worker:
    <<: *webdelta
    command: [run]
    healthcheck:
      test: [CMD-SHELL, find /data/heartbeat -mmin -1 | grep -q .]
      interval: 30s

  web:
    <<: *webdelta
    command: [serve, --bind, 0.0.0.0]
    ports:
      - 127.0.0.1:8470:8470
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8470/healthz')"]
      interval: 30s

volumes:
  data:
  home:
