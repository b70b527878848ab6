"""Load the published drug-site example."""

from pathlib import Path

from cypher.parser import parse
from graphstore import scheduler
from graphstore import watches as stored
from webdelta.api import snapshots, watches
from webdelta.api.connection import Connection
from webdelta.watch import definition
from webdelta_errors import WebdeltaError

DEMO = "drugs"
_EXAMPLE = Path(__file__).parent.with_name("example")


def load(connection: Connection) -> str:
    """Load the example, and give its watch's name. A user's own watch of that name is never touched."""
    query = parse(definition.read_file(_EXAMPLE / "drugs.cq"))
    mirrors = sorted(path for path in _EXAMPLE.iterdir() if path.is_dir())
    existing = {watch.name: watch for watch in stored.all_watches(connection.db)}
    for name in (DEMO, f"{DEMO}-demo"):
        watch = existing.get(name) or watches.add(connection, name, query.text, False, {}, trusted=True)
        dates = [f"{snapshot.taken_at:%Y-%m-%d}" for snapshot in stored.snapshots(connection.db, name)[:2]]
        if watch.query == query.text and dates == [mirror.name for mirror in mirrors[: len(dates)]]:
            if len(dates) < len(mirrors):
                scheduler.pause(connection.db, name, True)  # its site is not on the web
            for mirror in mirrors[len(dates) :]:
                snapshots.take(connection, name, mirror, None, mirror.name, None, refetch=False, accept=False)
            return name
    raise WebdeltaError(f"The demo needs the name {DEMO} or {DEMO}-demo, and other watches have both.")
