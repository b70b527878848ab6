"""A chain of urlwatch's or webchanges' filters, as rules."""

import json
import re
from collections.abc import Iterator
from typing import Any

from webdelta.moving.found import Found, is_on, literal, mapping, whole_line

# The name of the option that a bare value stands for.
_USUAL = {"css": "selector", "xpath": "path", "jq": "query", "grep": "re", "grepi": "re", "html2text": "method"}
_USUAL |= {
    "re.sub": "pattern",
    "re.findall": "pattern",
    "keep_lines_containing": "text",
    "delete_lines_containing": "text",
}
_USUAL |= {f"element-by-{what}": what for what in ("id", "class", "style", "tag")}
# These only change how the same content is written.
_NEEDLESS = """
    html2text beautify strip striplines format-json jsontoyaml format-xml pretty-xml pdf2text pypdf csv2text ical2text
    absolute_links reverse sha1sum sha256sum hexdump base64 ascii85
"""


def carry_filters(found: Found, chain: Any) -> None:
    text_only = False
    for kind, options in _steps(chain):
        value = str(options.get(_USUAL.get(kind, "")) or "")
        text_only |= kind == "html2text" and value != "pyhtml2text"
        if kind in ("shellpipe", "execute"):
            found.lost.append(f"the filter {kind}, because webdelta runs no command")
        elif kind == "sort":
            found.carry("ignore_order", True)
        elif kind in _NEEDLESS.split() and not options.keys() & {"password", "chars"}:
            continue
        elif kind not in _USUAL or not (value or options.get("re")):
            found.lost.append(f"the filter {kind}")
        elif kind == "jq":
            found.carry_jq(value)
        elif kind in ("css", "xpath") or kind.startswith("element-by-"):
            _select(found, kind, value, options)
        else:
            _cut(found, kind, literal(value) if _USUAL[kind] == "text" and value else value or options["re"], options)
    found.narrow_as_there(text_only, with_title=True)


def _steps(chain: Any) -> Iterator[tuple[str, dict[str, Any]]]:
    if isinstance(chain, str):  # as in `css:.price,html2text`
        chain = [{kind: value} for kind, _, value in (part.partition(":") for part in chain.split(","))]
    for step in chain if isinstance(chain, list) else [chain] * bool(chain):
        kind, given = next(iter(mapping(step).items()), (str(step)[:80], None))
        yield kind, given if isinstance(given, dict) else {_USUAL.get(kind, ""): given}


def _select(found: Found, kind: str, selector: str, options: dict[str, Any]) -> None:
    if kind.startswith("element-by-") and _USUAL[kind] != "tag":
        selector = f"[{_USUAL[kind]}={json.dumps(selector, ensure_ascii=False)}]"
    chosen, excluded = (_written(kind, str(one or ""), options) for one in (selector, options.get("exclude")))
    outer = found.settings.get("select", [""])[0]
    if not chosen:
        found.lost.append(f"the CSS selector {selector} on XML, which needs an XPath")
    elif not outer:
        found.carry("select", chosen)
    elif outer.startswith("css:") and chosen.startswith("css:"):
        found.settings["select"] = [f"css:*:is({outer[4:]}) :is({chosen[4:]}), :is({outer[4:]}):is({chosen[4:]})"]
    elif outer.startswith("xpath:") and chosen.startswith("xpath://") and "|" not in chosen:
        found.settings["select"] = [f"xpath:({outer[6:]})/descendant-or-self::{chosen[8:]}"]
    else:
        found.lost.append(f"the second selector, {selector}")
    found.carry("ignore", excluded)
    found.carry("ignore_order", is_on(options.get("sort")))
    found.lost += [f"{name} in the filter {kind}" for name in ("skip", "maxitems") if options.get(name)]


def _written(kind: str, selector: str, options: dict[str, Any]) -> str:
    if not selector:
        return ""
    if kind == "xpath":
        return f"xpath:{selector}"
    if options.get("method") != "xml":
        return f"css:{selector}"
    if not re.fullmatch(r"[\w\s>,-]+", selector):
        return ""
    paths = (re.sub(r"\s+", "//", re.sub(r"\s*>\s*", "/", one.strip())) for one in selector.split(","))
    return "xpath:" + " | ".join(f"//{path}" for path in paths)


def _cut(found: Found, kind: str, pattern: str, options: dict[str, Any]) -> None:
    keeps = kind in ("grep", "keep_lines_containing", "re.findall")
    if re.search(r"(?<!\?P)<[a-zA-Z/]", pattern):
        found.lost.append(f"the filter {kind} {pattern}, which is about markup: rules see the text")
    elif (kind == "re.sub" and "\\" in str(options.get("repl", ""))) or (keeps and "select_text" in found.settings):
        found.lost.append(f"the filter {kind} {pattern}")
    else:
        found.carry("select_text" if keeps else "ignore_text", pattern if kind[:3] == "re." else whole_line(pattern))
