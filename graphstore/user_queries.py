"""Run a user's own Cypher, if it only reads, within a time limit."""

import queue
import re
import threading
import time
from typing import Any

from neo4j.graph import Node, Path, Relationship

from graphstore.database import Database
from graphstore.errors import StatementError
from graphstore.records import CypherResult
from webdelta_errors.remedies import UseOption

# A procedure can act on the server although its statement counts as reading.
_PROCEDURES = re.compile(r"db\.(labels|propertyKeys|relationshipTypes|schema\.\w+)\(")
_REFUSED = ("LoadCSV", "Terminate", "AdministrationCommand")
_GRACE = 3  # seconds for the server to notice the time limit
_END = object()
_EXPLAIN = "EXPLAIN\n"  # on a line of its own, so that an error's column, quoted line and caret are the user's
_POSITION = re.compile(r'\(line (\d+), column (\d+) \(offset: (\d+)\)\)(?=\r?\n"|$)')


def ask(db: Database, text: str, seconds: float) -> CypherResult:
    if not 0 < seconds <= 86400:
        raise StatementError("The time limit is a number of seconds, above 0 and up to 86,400.")
    text = text.removeprefix("\ufeff").rstrip()
    stopped = StatementError(
        f"The statement was stopped after {seconds:g} s. Narrow it.", UseOption("give it longer", "timeout")
    )
    found: queue.Queue[object] = queue.Queue(1000)
    deadline = time.monotonic() + seconds + _GRACE

    def work() -> None:
        explained = False
        try:
            with db.untrusted(seconds, stopped) as transaction:
                summary = transaction.run(_EXPLAIN + text).consume()
                explained = True
                if summary.query_type != "r" or not _only_reads(summary.plan or {}):
                    raise StatementError("Only a statement that reads the graph, and nothing else, is run.")
                result = transaction.run(text)
                found.put(list(result.keys()))
                for record in result:
                    found.put({name: _plain(value) for name, value in dict(record).items()}, timeout=seconds)
            found.put(_END, timeout=seconds)
        except queue.Full:
            pass  # nobody reads on
        except StatementError as error:
            found.put(error if explained else StatementError(_POSITION.sub(_as_typed, error.cause), *error.remedies))
        except Exception as error:
            found.put(error)

    def take() -> Any:
        try:
            item = found.get(timeout=max(0, deadline - time.monotonic()))
        except queue.Empty:
            raise stopped from None
        if isinstance(item, Exception):
            raise item
        return item

    # Some plans look at the clock only now and then, so the caller does not wait for the server.
    threading.Thread(target=work, daemon=True, name="webdelta-cypher").start()
    return CypherResult(take(), iter(take, _END))


def _as_typed(position: re.Match[str]) -> str:
    line, column, offset = map(int, position.groups())
    return f"(line {max(line - 1, 1)}, column {column} (offset: {max(offset - len(_EXPLAIN), 0)}))"


def _only_reads(plan: dict[str, Any]) -> bool:
    operator = plan.get("operatorType", "")
    if operator.startswith("ProcedureCall") and not _PROCEDURES.match(plan["args"].get("Details", "")):
        return False
    return not operator.startswith(_REFUSED) and all(map(_only_reads, plan.get("children", [])))


def _plain(value: Any) -> Any:
    match value:
        case Node():
            return {"labels": sorted(value.labels), "properties": _plain(dict(value))}
        case Relationship():
            return {"type": value.type, "properties": _plain(dict(value))}
        case Path():
            return {"nodes": _plain(list(value.nodes)), "relationships": _plain(list(value.relationships))}
        case dict():
            return {name: _plain(inner) for name, inner in value.items()}
        case list():
            return list(map(_plain, value))
        case bytes():
            return f"({len(value):,} bytes)"
        case float() if value - value != 0:  # JSON has no NaN and no infinity
            return str(value)
        case None | str() | int() | float():
            return value
    return str(value)
