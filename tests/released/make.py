"""Record a release: its data, its answers about that data, and its public names.

From the root of this repository, with the release unpacked in RELEASE:

    PYTHONPATH=RELEASE:. python tests/released/make.py tests/released/COMMIT
"""

import io
import json
import os
import sys
from contextlib import redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

import neo4j

from tests.released import dump, history, surface
from tests.support.inbox import Hook
from tests.support.site import Site
from webdelta import Tracker
from webdelta.cli import main


def run(*words):
    with redirect_stdout(io.StringIO()) as out:
        assert main([*words, "--format", "json"]) == 0, words
    return json.loads(out.getvalue())


def record(tracker, cypher, scratch, folder):
    with Site() as site, Hook() as hook:
        os.environ.update(history.environment(site, hook))
        fields = surface.json_fields(run, site, hook, scratch)
    # The data names no folder of the machine that made it.
    cypher("MATCH (i:Import) SET i.path = replace(i.path, $scratch, '/mirrors')", scratch=str(scratch.resolve()))
    names = {
        "commands": surface.command_lines(),
        "settings": surface.settings(),
        "routes": surface.routes(),
        "json": fields,
        "graph": surface.graph_names(cypher),
        "python": surface.python_names(tracker),
    }
    for kind, lines in names.items():
        (folder / f"{kind}.txt").write_text("".join(f"{line}\n" for line in sorted(set(lines))), "utf-8")
    history.write_json(folder / "answers.json", history.answers(run))
    tracker.backup(folder / "watches.backup")
    dump.write(cypher, folder / "graph.jsonl.gz")


def make(folder):
    assert "NEO4J_URI" not in os.environ, "The dump takes a whole database, so this starts one of its own."
    folder.mkdir(exist_ok=True)
    with TemporaryDirectory() as scratch:
        os.environ["WEBDELTA_HOME"] = scratch
        with Tracker() as tracker:
            status = tracker.server.start()
            auth = (status.username, Path(status.password_file).read_text())
            try:
                with neo4j.GraphDatabase.driver(status.bolt_uri, auth=auth) as driver:

                    def cypher(text, **parameters):
                        return [tuple(row) for row in driver.execute_query(text, parameters).records]

                    record(tracker, cypher, Path(scratch), folder)
            finally:
                tracker.server.stop()


if __name__ == "__main__":
    make(Path(sys.argv[1]))
