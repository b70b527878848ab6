"""Load the published drug-site example."""

from pathlib import Path
from typing import TYPE_CHECKING

from cypher.parser import parse
from webdelta import definitions
from webdelta_errors import WebdeltaError

if TYPE_CHECKING:
    from webdelta.tracker import Tracker

DEMO = "drugs"
_EXAMPLE = Path(__file__).with_name("example")


def load_demo(tracker: "Tracker") -> str:
    """Give the watch's name. A user's own watch of that name is never touched."""
    query = parse(definitions.read_file(_EXAMPLE / "drugs.cq"))
    mirrors = sorted(path for path in _EXAMPLE.iterdir() if path.is_dir())
    existing = {watch.name: watch for watch in tracker.watches()}
    for name in (DEMO, f"{DEMO}-demo"):
        watch = existing.get(name) or tracker.add(name, query.text)
        dates = [f"{snapshot.taken_at:%Y-%m-%d}" for snapshot in tracker.log(name, pruned=True)[:2]]
        if watch.query == query.text and dates == [mirror.name for mirror in mirrors[: len(dates)]]:
            if len(dates) < len(mirrors):
                tracker.pause(name)  # its site is not on the web
            for mirror in mirrors[len(dates) :]:
                tracker.snapshot(name, mirror, at=mirror.name)
            return name
    raise WebdeltaError(f"The demo needs the name {DEMO} or {DEMO}-demo, and other watches have both.")
