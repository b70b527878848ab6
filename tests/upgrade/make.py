"""Record a release: its data, its answers about that data, and its public names.

Put this folder in place of the one in a checkout of the release, and run from there:

    PYTHONPATH=. python tests/upgrade/make.py tests/upgrade/COMMIT

`--stuck` also records the watches that 7bf118b leaves stuck.
"""

import io
import json
import os
import shutil
import sys
from contextlib import redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

import neo4j

from tests.support.inbox import Hook
from tests.support.site import Site
from tests.upgrade import dump, history, stuck, surface, team
from webdelta import Tracker
from webdelta.cli import main


def run(*words):
    with redirect_stdout(io.StringIO()) as out:
        assert main([*words, "--format", "json"]) == 0, words
    return json.loads(out.getvalue())


def record(tracker, cypher, scratch, folder):
    def store(name, watches):
        """Write the database as a backup and as a dump, and empty it."""
        # The data names no folder of the machine that made it.
        cypher("MATCH (i:Import) SET i.path = replace(i.path, $scratch, '/mirrors')", scratch=str(scratch.resolve()))
        tracker.backup(folder / f"{name}.backup")
        dump.write(cypher, folder / f"{name}.jsonl.gz")
        for watch in watches:
            tracker.remove(watch)

    with Site() as site, Hook() as hook:
        os.environ.update(history.environment(site, hook))
        record_names(surface.json_fields(run, site, hook, scratch), tracker, cypher, folder)
        history.write_json(folder / "answers.json", history.answers(run))
        store("watches", history.WATCHES)

        team.live_through(tracker, site, scratch)
        history.write_json(folder / "team.json", team.answers(tracker))
        shutil.copytree(scratch / "secrets", folder / "home" / "secrets")
        shutil.copy(scratch / "accounts.json", folder / "home")
        store("team", team.WATCHES)

        if "--stuck" in sys.argv:
            hook.status = 200
            hook.told()
            stuck.live_through(tracker, site, hook)
            dump.write(cypher, folder / "stuck.jsonl.gz")


def record_names(fields, tracker, cypher, folder):
    names = {
        "commands": surface.command_lines(),
        "settings": surface.settings(),
        "routes": surface.routes(),
        "json": fields,
        "graph": surface.graph_names(cypher),
        "python": surface.python_names(tracker),
    }
    manual = "".join(page.read_text("utf-8") for page in (Path("README.md"), *Path("docs").glob("*.md")))
    for kind, lines in names.items():
        shown = sorted(set(surface.documented(kind, lines, manual)))
        (folder / f"{kind}.txt").write_text("".join(f"{line}\n" for line in shown), "utf-8")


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
