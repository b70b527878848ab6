"""A notice's subject and body from a watch's own templates. They run in a sandbox, and give plain text."""

import json
import logging
from dataclasses import replace
from typing import Any

from jinja2 import StrictUndefined, Template, TemplateError, nodes
from jinja2.sandbox import ImmutableSandboxedEnvironment

from cypher.errors import SettingError
from cypher.settings import Settings
from graphstore.records import Item, Notice
from webdelta.notices.messages import address
from webdelta.render.items import item_line
from webdelta.text import clipped, safe

MOST_TEXT = 100_000  # characters
MOST_LOOPS = 2  # inside each other

# A template can show, choose and repeat. It cannot call, count or build anything, so it always ends soon.
_PARTS = (nodes.Output, nodes.TemplateData, nodes.Name, nodes.Const, nodes.Getattr, nodes.Getitem, nodes.Slice)
_LOGIC = (nodes.For, nodes.If, nodes.CondExpr, nodes.Compare, nodes.Operand, nodes.And, nodes.Or, nodes.Not, nodes.Test)
_FILTERS = [
    "capitalize",
    "default",
    "first",
    "join",
    "last",
    "length",
    "lower",
    "round",
    "title",
    "trim",
    "truncate",
    "upper",
]
_ITEM = ("key", "title", "url", "fields", "listed_on", "change", "old_fields", "old_title", "old_url", "last_state")

log = logging.getLogger("webdelta")


def check(setting: str, source: str) -> None:
    try:
        _compiled(source)
    except TemplateError as error:
        raise SettingError(f"{setting}: {error}") from None


def filled(notice: Notice, settings: Settings) -> Notice:
    """Raises SettingError."""
    data = json.loads(notice.data or "{}")
    changes = [_change(one) for one in data.get("changes", ())[: data.get("leading") or None]]
    values: dict[str, Any] = {
        "watch": notice.watch,
        "title": settings.title or notice.watch,
        "snapshot": notice.snapshot,
    }
    values |= {"summary": notice.title.partition(": ")[2], "changes": changes}
    values["items"] = [item for change in changes for item in change["items"]]
    if settings.notice_subject:
        subject = _text("notice_subject", settings.notice_subject, values)
        notice = replace(notice, title=clipped(" ".join(subject.split()), 200))
    if settings.notice_body:
        paragraphs = _text("notice_body", settings.notice_body, values).split("\n\n")
        blocks = ["\n".join(map(safe, lines)) for one in paragraphs if (lines := one.strip().splitlines())]
        notice = replace(notice, blocks=blocks, more=0, data=json.dumps(data | {"leading": 0}))
    return notice


def filled_or_standard(notice: Notice, settings: Settings) -> Notice:
    try:
        return filled(notice, settings)
    except SettingError as error:
        log.warning("The standard notice of %s goes out, because its template failed. %s", notice.watch, error)
        return notice


def _change(change: dict[str, Any]) -> dict[str, Any]:
    items = [
        one | {"line": item_line(Item(**{name: one.get(name) for name in _ITEM}))} for one in change.get("items", ())
    ]
    return {"excerpt": ""} | change | {"items": items, "address": address(change)}


def _text(setting: str, source: str, values: dict[str, Any]) -> str:
    text = ""
    try:
        for part in _compiled(source).generate(values):
            if len(text := text + part) > MOST_TEXT:
                raise TemplateError(f"it gives over {MOST_TEXT:,} characters")
    except Exception as error:  # a filter raises whatever fits its input
        raise SettingError(f"{setting}: {clipped(str(error), 200)}.") from None
    if not text.strip():
        raise SettingError(f"{setting}: it gives no text.")
    return text


class _Sandbox(ImmutableSandboxedEnvironment):
    def getattr(self, obj: Any, attribute: str) -> Any:
        """`change.items` is the key of that name, and never a method."""
        return obj[attribute] if isinstance(obj, dict) and attribute in obj else super().getattr(obj, attribute)


def _compiled(source: str) -> Template:
    sandbox = _Sandbox(undefined=StrictUndefined, trim_blocks=True)
    sandbox.globals.clear()
    sandbox.filters = {name: sandbox.filters[name] for name in _FILTERS}
    tree = sandbox.parse(source.replace("\\n", "\n"))
    _check_parts(tree, 0)
    return sandbox.from_string(tree)


def _check_parts(node: nodes.Node, loops: int) -> None:
    for part in node.iter_child_nodes():
        if not isinstance(part, (*_PARTS, *_LOGIC, nodes.Filter)) or getattr(part, "recursive", False):
            raise TemplateError(f"line {part.lineno} has more than names, filters, `if` and `for`.")
        if loops + isinstance(part, nodes.For) > MOST_LOOPS:
            raise TemplateError(f"line {part.lineno} has more than {MOST_LOOPS} loops inside each other.")
        if isinstance(part, nodes.Filter) and part.name == "join" and any(part.find_all(nodes.Filter)):
            raise TemplateError(f"line {part.lineno} joins what another filter has made.")
        _check_parts(part, loops + isinstance(part, nodes.For))
