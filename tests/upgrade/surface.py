"""What users can depend on, as sets of lines. A later release keeps every line, and may add more."""

import inspect
import re
from dataclasses import is_dataclass
from itertools import chain

from fastapi.routing import iter_route_contexts

import webdelta
from cypher.settings import ALIASES, SETTINGS
from tests.upgrade import history
from webdelta.cli.arguments import parser
from webdelta.web.app import create_app

_NOT_PUBLIC = {"Notice", "Import", "Validator", "Schema"}


def documented(kind, lines, manual):
    """The lines whose names the manual shows as code. It shows the JSON API by its OpenAPI description."""
    code = " ".join(re.findall(r"(?s)```.*?```|`[^`\n]+`", manual))
    shown = set(re.findall(r"\w+", code))
    paths = set(re.findall(r"/[\w./]*", code))
    for line in lines:
        if kind == "routes":
            path = line.split()[1].replace("{name}", "NAME")
            is_shown = path.startswith("/api/") or path in paths
        elif kind in ("python", "json", "graph"):
            is_shown = shown.issuperset(re.findall(r"\.(\w+)", line.partition("=")[0]))
        else:
            is_shown = True  # a test of the manual holds it to every command, flag and setting
        if is_shown:
            yield line


def command_lines():
    """A line for each flag, choice and optional argument of each command."""
    for command, sub in parser()._subparsers._group_actions[0].choices.items():
        actions = [action for action in sub._actions if action.dest != "help"]
        # The parser asks for the name of `snapshot` only once it has read the flags.
        needed = [action for action in actions if action.required or (command, action.dest) == ("snapshot", "name")]
        least = [command, *chain.from_iterable(_uses(action)[0] for action in needed)]
        yield " ".join(least)
        most = (_uses(action)[0] for action in actions if action.required or not action.option_strings)
        yield " ".join([command, *chain.from_iterable(most)])
        for action in actions:
            if action.option_strings:
                yield from (" ".join(least + use) for use in _uses(action))
            elif action.choices:
                yield from (f"{command} {choice}" for choice in action.choices)


def _uses(action):
    count = action.nargs if isinstance(action.nargs, int) else 2 if action.nargs == "+" else 1
    values = action.choices or ["added,removed,modified,gone,broken,unknown" if action.dest == "fail_on" else "1"]
    return [[*action.option_strings[-1:], *[value] * count] for value in values]


def settings():
    return {*SETTINGS, *ALIASES}


def routes():
    app = create_app(None, None)
    for route in iter_route_contexts(app.routes):
        yield from (f"{method} {route.path}" for method in route.methods or ())
    described = app.openapi()
    schemas = described["components"]["schemas"]
    for path, methods in described["paths"].items():
        for method, one in methods.items():
            route = f"{method.upper()} {path}"
            yield from (f"{route} takes {parameter['name']}" for parameter in one.get("parameters", ()))
            bodies = {f"gives {status} ": body for status, body in one["responses"].items() if status < "300"}
            for role, body in (bodies | {"takes ": one.get("requestBody", {})}).items():
                schema = body.get("content", {}).get("application/json", {}).get("schema", {})
                yield from (f"{route} {role}{field}" for field in _described(schema, schemas))


def _described(schema, schemas):
    if "$ref" in schema:
        schema = schemas[schema["$ref"].rpartition("/")[2]]
    for inner in (*schema.get("anyOf", ()), *filter(None, [schema.get("items")])):
        yield from _described(inner, schemas)
    for name, inner in schema.get("properties", {}).items():
        yield f".{name}"
        yield from (f".{name}{deeper}" for deeper in _described(inner, schemas))


def json_fields(run, site, hook, folder):
    """Live through the history and ask about it. The watches stay."""
    found = set()

    def noting(*words):
        answer = run(*words)
        found.update(f"{words[0]} {field}" for field in _fields(answer))
        return answer

    history.live_through(noting, site, hook, folder)
    found.update(f"notice {field}" for field in _fields(hook.told()))
    history.answers(noting)
    noting("explain", "old-shop")
    noting("compare", "old-manual@1", "old-manual@2")
    noting("cypher", "RETURN 1 AS one")
    noting("export", "old-manual", "--output", str(folder / "manual.warc"))
    noting("backup", str(folder / "manual.backup"), "--watch", "old-manual")
    noting("check", "--watch", "old-manual")
    noting("db", "status")
    return found


def _fields(value):
    if isinstance(value, list):
        for entry in value:
            yield from _fields(entry)
    elif isinstance(value, dict):
        for name, inner in value.items():
            yield f".{name}"
            yield from (f".{name}{deeper}" for deeper in _fields(inner))


def graph_names(cypher):
    """Labels, relationships, and the properties that `docs/graph.md` names."""
    nodes = cypher("MATCH (n) WHERE n.watch IN $names RETURN DISTINCT labels(n), keys(n)", names=history.WATCHES)
    for labels, keys in nodes:
        if _NOT_PUBLIC.isdisjoint(labels):
            yield from (f"(:{label})" for label in labels)
            yield from (f"(:{label}).{key}" for label in labels for key in keys if key in _PROPERTIES.get(label, ()))
    links = "MATCH (a)-[r]->(b) WHERE a.watch IN $names RETURN DISTINCT labels(a), type(r), keys(r), labels(b)"
    for sources, kind, keys, targets in cypher(links, names=history.WATCHES):
        if _NOT_PUBLIC.isdisjoint(sources + targets):
            yield from (f"(:{a})-[:{kind}]->(:{b})" for a in sources for b in targets if {a, b} <= _PROPERTIES.keys())
            yield from (f"[:{kind}].{key}" for key in keys)


_PROPERTIES = {
    label: {"watch", "since", "until", *names.split()}
    for label, names in {
        "Watch": "name published",
        "Snapshot": "number taken_at tag pages tuples added removed modified unknown baseline broken",
        "Revision": "number query",
        "Page": "url first_seen",
        "Document": "url title format size identity holds",
        "Body": "digest data",
        "Status": "url state code reason redirects_to",
        "Value": "name url title value reason",
        "Tuple": "variables bindings pages sources targets",
        "Change": "url title change reason variables snapshot moved_from moved_to",
    }.items()
}


# Of these classes the manual shows only a part. It shows all of the others.
_DOCUMENTED = {
    "Server": "start stop status browser_link style",
    "WebTable": "variables unseen picture graph select project join left_join right_join union intersect "
    "difference rebase",
    "Trends": "rates pages folders values svg report",
    "picture": "svg dot mermaid",
    "graph": "graphml networkx py2neo",
}


def python_names(tracker):
    """The public classes, and what they return for the watches of the history."""
    for name in webdelta.__all__:
        kind = getattr(webdelta, name)
        yield name
        yield from (f"{name} is a {base.__name__}" for base in kind.__mro__ if issubclass(base, Exception))
    for kind in (webdelta.Tracker, webdelta.Server):
        yield from _signature(kind.__name__, kind)
    delta, table, trends = tracker.diff("old-manual"), tracker.table("old-manual"), tracker.trends("old-shop")
    versions, edits = tracker.history("old-shop", "/kettle"), tracker.show("old-shop", "/kettle")
    objects = {
        "Tracker": tracker,
        "Server": tracker.server,
        "Delta": delta,
        "WebTable": table,
        "Trends": trends,
        "picture": table.picture(),
        "graph": table.graph(),
        "server status": tracker.server.status(),
        "watch": tracker.watch("old-shop"),
        "status": tracker.status("old-shop")[0],
        "snapshot": delta.new,
        "tuple": next(iter(table)),
        "pair": next(tracker.join("old-shop")),
        "page change": delta.pages[0],
        "link change": delta.links[0],
        "site-wide edit": delta.site_wide[0],
        "unknown page": tracker.diff("old-shop", 2, 4).unknown[0],
        "change": versions.changes[0],
        "history": versions,
        "version": versions.versions[0],
        "page diff": edits,
        "edit": edits.edits[0],
        "page text": tracker.page("old-shop", "/kettle"),
        "explanation": tracker.explain("old-shop"),
        "answer": tracker.cypher("RETURN 1"),
    }
    try:
        tracker.explain("a[url] EQUALS")
    except webdelta.QueryError as error:
        yield from (f"QueryError.{name}" for name in ("problem", "line", "column") if hasattr(error, name))
    for role, one in objects.items():
        for name in _DOCUMENTED[role].split() if role in _DOCUMENTED else dir(one):
            if (
                not name.startswith("_")
                and hasattr(one, name)
                and (role[0].isupper() or role in _DOCUMENTED or is_dataclass(one))
            ):
                yield f"{role}.{name}"
                if inspect.isfunction(getattr(type(one), name, None)):
                    yield from _signature(f"{role}.{name}", getattr(one, name))


def _signature(name, function):
    """A new parameter passes only if it has a default and moves no other. A needed one may gain a default."""
    parameters = inspect.signature(function).parameters.values()
    needed = [p.name for p in parameters if p.default is p.empty and p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    yield f"{name} needs ({', '.join(needed)})"
    for place, one in enumerate(parameters):
        shown = one.replace(annotation=one.empty, default=one.empty if callable(one.default) else one.default)
        yield f"{name} takes {shown}"
        if one.kind is one.POSITIONAL_OR_KEYWORD:
            if one.name not in needed:
                needed.append(one.name)
                yield from (f"{name} needs ({', '.join(needed)})", f"{name} takes {one.name}")
            yield f"{name} takes {one.name} at {place}"
