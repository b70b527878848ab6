"""What can be checked of the compose file without Docker."""

import os
import subprocess
from pathlib import Path

import yaml

NEO4J = yaml.safe_load((Path(__file__).parents[1] / "docker-compose.yml").read_text("utf-8"))["services"]["neo4j"]


def test_any_password_reaches_neo4j_as_it_is():
    assert "NEO4J_AUTH" not in NEO4J["environment"]
    password = "-a/b c$d'e\"*/true"
    first_step = NEO4J["command"][0].replace("$$", "$").partition(";")[0]
    script = f'neo4j-admin() {{ printf "%s\\n" "$@"; }}; {first_step}'
    done = subprocess.run(
        [*NEO4J["entrypoint"][3:], script], env=os.environ | {"INITIAL_PASSWORD": password}, capture_output=True
    )
    assert done.stdout.decode().splitlines() == ["dbms", "set-initial-password", "--", password]


def test_neo4j_has_time_to_stop():
    assert NEO4J["stop_grace_period"] == "2m"
