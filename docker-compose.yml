# A Neo4j for webdelta, for those who would rather run it in Docker. See docs/database.md.
services:
  neo4j:
    image: neo4j:5.26
    restart: unless-stopped
    ports:
      - 127.0.0.1:7474:7474
      - 127.0.0.1:7687:7687
    environment:
      NEO4J_AUTH: neo4j/${NEO4J_PASSWORD:?Set NEO4J_PASSWORD, to 8 characters or more}
      NEO4J_server_memory_heap_max__size: 2g
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_client_allow__telemetry: "false"
      NEO4J_dbms_security_allow__csv__import__from__file__urls: "false"
      NEO4J_db_tx__log_rotation_retention__policy: keep_none
    volumes:
      - data:/data
    healthcheck:
      test: [CMD, wget, --quiet, --spider, "http://localhost:7474/"]
      interval: 10s
      retries: 12

volumes:
  data:
