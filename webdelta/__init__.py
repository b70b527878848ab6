"""Track changes to a pattern of web pages and links. `docs/python.md` describes these names."""

from importlib import import_module
from typing import TYPE_CHECKING

from webdelta_errors import WebdeltaError

if TYPE_CHECKING:
    from cypher.errors import QueryError
    from webdelta.asking.algebra import WebTable
    from webdelta.asking.trends import Trends
    from webdelta.comparing.delta import Delta
    from webdelta.server import Server
    from webdelta.tracker import Tracker

__all__ = ["Delta", "QueryError", "Server", "Tracker", "Trends", "WebTable", "WebdeltaError"]

_MODULES = {
    "Delta": "webdelta.comparing.delta",
    "QueryError": "cypher.errors",
    "Server": "webdelta.server",
    "Tracker": "webdelta.tracker",
    "Trends": "webdelta.asking.trends",
    "WebTable": "webdelta.asking.algebra",
}


def __getattr__(name: str) -> object:
    # Imported on first use, so that `webdelta --help` need not load the database driver.
    if name not in _MODULES:
        raise AttributeError(f"module 'webdelta' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)
