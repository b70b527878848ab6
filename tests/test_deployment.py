"""What can be checked of the compose file without Docker."""

import os
import subprocess
from pathlib import Path

import yaml

from graphstore.server.config import neo4j_conf
from graphstore.server.local import STOP_SECONDS

SERVICES = yaml.safe_load((Path(__file__).parents[1] / "docker-compose.yml").read_text("utf-8"))["services"]
NEO4J = SERVICES["neo4j"]


def test_any_password_reaches_neo4j_as_it_is():
    assert "NEO4J_AUTH" not in NEO4J["environment"]
    password = "-a/b c$d'e\"*/true"
    first_step = NEO4J["command"][0].replace("$$", "$").partition(";")[0]
    script = f'neo4j-admin() {{ printf "%s\\n" "$@"; }}; {first_step}'
    done = subprocess.run(
        [*NEO4J["entrypoint"][3:], script], env=os.environ | {"INITIAL_PASSWORD": password}, capture_output=True
    )
    assert done.stdout.decode().splitlines() == ["dbms", "set-initial-password", "--", password]


def test_neo4j_has_as_long_to_stop_as_the_local_server():
    period = NEO4J["stop_grace_period"]
    assert int(period[:-1]) * {"s": 1, "m": 60}[period[-1]] >= STOP_SECONDS


def test_neo4j_starts_again_after_a_torn_log():
    # The image reads `_` as a dot, and `__` as an underscore.
    variables = NEO4J["environment"].items()
    given = {name.removeprefix("NEO4J_").replace("_", ".").replace("..", "_"): value for name, value in variables}
    setting = "internal.dbms.tx_log.fail_on_corrupted_log_files"
    assert f"{setting}={given[setting]}" in neo4j_conf(1, 2).splitlines()


def test_notices_link_to_the_published_port():
    published = SERVICES["web"]["ports"][0].rpartition(":")[0]
    for service in ("worker", "web"):
        assert SERVICES[service]["environment"]["WEBDELTA_URL"] == f"${{WEBDELTA_URL:-http://{published}/}}"
