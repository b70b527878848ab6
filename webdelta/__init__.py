"""Track changes to a pattern of web pages and links. `docs/python.md` describes these names."""

from importlib import import_module
from typing import TYPE_CHECKING

from webdelta_errors import WebdeltaError

if TYPE_CHECKING:
    from cypher.errors import QueryError
    from webdelta.api.delta import Delta
    from webdelta.api.tracker import Tracker
    from webdelta.diff.algebra import WebTable
    from webdelta.history.trends import Trends
    from webdelta.storage.server import Server

__all__ = ["Delta", "QueryError", "Server", "Tracker", "Trends", "WebTable", "WebdeltaError"]

_MODULES = {
    "Delta": "webdelta.api.delta",
    "QueryError": "cypher.errors",
    "Server": "webdelta.storage.server",
    "Tracker": "webdelta.api.tracker",
    "Trends": "webdelta.history.trends",
    "WebTable": "webdelta.diff.algebra",
}


def __getattr__(name: str) -> object:
    # Imported on first use, so that `webdelta --help` need not load the database driver.
    if name not in _MODULES:
        raise AttributeError(f"module 'webdelta' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)
