"""Load the published drug-site example."""

from collections.abc import Callable
from pathlib import Path

from cypher.parser import parse
from webdelta.api.snapshots import Snapshots
from webdelta.api.watches import Watches
from webdelta.watch import definition
from webdelta_errors import WebdeltaError

DEMO = "drugs"
_EXAMPLE = Path(__file__).parent.with_name("example")


def load_demo(watches: Watches, snapshots: Snapshots, pause: Callable[[str], None]) -> str:
    """Give the watch's name. A user's own watch of that name is never touched."""
    query = parse(definition.read_file(_EXAMPLE / "drugs.cq"))
    mirrors = sorted(path for path in _EXAMPLE.iterdir() if path.is_dir())
    existing = {watch.name: watch for watch in watches.watches()}
    for name in (DEMO, f"{DEMO}-demo"):
        watch = existing.get(name) or watches.add(name, query.text)
        dates = [f"{snapshot.taken_at:%Y-%m-%d}" for snapshot in snapshots.log(name, pruned=True)[:2]]
        if watch.query == query.text and dates == [mirror.name for mirror in mirrors[: len(dates)]]:
            if len(dates) < len(mirrors):
                pause(name)  # its site is not on the web
            for mirror in mirrors[len(dates) :]:
                snapshots.snapshot(name, mirror, at=mirror.name)
            return name
    raise WebdeltaError(f"The demo needs the name {DEMO} or {DEMO}-demo, and other watches have both.")
