"""The compose file gives Neo4j and webdelta what a local installation has."""

from pathlib import Path

import yaml

from graphstore.server.config import neo4j_conf

SERVICES = yaml.safe_load((Path(__file__).parents[1] / "docker-compose.yml").read_text("utf-8"))["services"]


def test_neo4j_starts_again_after_a_torn_log():
    # The image reads `_` as a dot, and `__` as an underscore.
    variables = SERVICES["neo4j"]["environment"].items()
    given = {name.removeprefix("NEO4J_").replace("_", ".").replace("..", "_"): value for name, value in variables}
    setting = "internal.dbms.tx_log.fail_on_corrupted_log_files"
    assert f"{setting}={given[setting]}" in neo4j_conf(1, 2).splitlines()


def test_notices_link_to_the_published_port():
    published = SERVICES["web"]["ports"][0].rpartition(":")[0]
    for service in ("worker", "web"):
        assert SERVICES[service]["environment"]["WEBDELTA_URL"] == f"${{WEBDELTA_URL:-http://{published}/}}"
