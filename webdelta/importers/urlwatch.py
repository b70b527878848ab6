"""The jobs of urlwatch and of webchanges, with their filters and reporters. A command in them is never run."""

import json
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote, urlencode

from webdelta.importers.convert import ImportedWatch, is_on, literal, mapping, texts, whole_line
from webdelta.importers.plain_yaml import Fields, LineError

_ON_SCREEN = ("stdout", "browser", "text", "html", "markdown")
_TEMPLATES = {
    "pushover": "pover://{user}@{app}",
    "pushbullet": "pbul://{api_key}",
    "prowl": "prowl://{api_key}",
    "ifttt": "ifttt://{key}@{event}",
    "telegram": "tgram://{bot_token}/{chat_id}",
}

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
_NEEDLESS_FILTERS = """
    html2text beautify strip striplines format-json jsontoyaml format-xml pretty-xml pdf2text pypdf csv2text ical2text
    absolute_links reverse sha1sum sha256sum hexdump base64 ascii85
"""

LOCATIONS = ("url", "navigate", "command")
_SAME = {"name": "title", "useragent": "user_agent", "proxy": "proxy", "http_credentials": "basic_auth"}
_SWITCHES = {"ssl_no_verify": "insecure", "ignore_https_errors": "insecure"}
# What webdelta does anyway, or what only says how the other program works.
_NEEDLESS = """
    navigate use_browser browser
    kind max_tries retries encoding ignore_connection_errors ignore_http_error_codes ignore_timeout_errors monospace
    ignore_too_many_redirects ignore_incomplete_reads wait_until contextlines is_markdown markdown_padded_tables
    http_client suppress_repeated_errors empty_as_transient block_elements index_number guid
"""


def jobs(documents: list[Any], config: Any) -> Iterator[ImportedWatch]:
    """`config` is that program's configuration, with its defaults for jobs and its reporters."""
    defaults = mapping(mapping(config).get("job_defaults"))
    told, lost = _destinations(mapping(mapping(config).get("report")))
    for job in documents:
        if not isinstance(job, Fields) or not any(name in job for name in LOCATIONS):
            raise LineError(job.line, "a job needs `url`, `navigate` or `command`, and jobs are parted by a line ---.")
        kind = "browser" if _browser(mapping(defaults.get("all")) | mapping(job)) else "url"
        given = mapping(defaults.get("all")) | mapping(defaults.get(kind)) | mapping(job)
        found = _job({name: value for name, value in given.items() if value and not name.startswith("_")})
        found.carry("notify", *told)
        found.lost += lost
        yield found


def _job(job: dict[str, Any]) -> ImportedWatch:
    url = str(job.pop("url", "") or job.get("navigate", "") or job.get("command", ""))
    if params := job.pop("params", None):
        url += ("&" if "?" in url else "?") + (
            params if isinstance(params, str) else urlencode(mapping(params), doseq=True)
        )
    found = ImportedWatch(
        url, f"urlwatch {url} {job.get('user_visible_url', '')}", paused=not is_on(job.pop("enabled", True))
    )
    if "command" in job:
        found.refusal = "it is a shell job, which webdelta never runs"
    data, is_json = job.pop("data", None), is_on(job.pop("data_as_json", None))
    found.carry_request(job.pop("method", None), json.dumps(data) if is_json and not isinstance(data, str) else data)
    for key, name in _SAME.items():
        value = job.pop(key, None)
        if not isinstance(value, dict | list):
            found.carry(name, value)
        elif key == "proxy":
            found.lose_route("its proxy, which is not an address")
        else:
            found.lost.append(f"the key {key}")
    for key, name in _SWITCHES.items():
        found.carry(name, is_on(job.pop(key, None)))
    found.carry("javascript", bool(browser := _browser(job)))
    if browser and not browser.startswith("chrom"):
        found.lost.append(f"the browser {browser}: pages are rendered in Chromium")
    uncached = [job.pop(key, None) for key in ("ignore_cached", "no_conditional_request")]
    found.carry("refetch_every", int(any(map(is_on, uncached))))
    found.carry("timeout", str(job.pop("timeout", "")).lstrip("0"))
    proxies = {scheme: job.pop(f"{scheme}_proxy", None) for scheme in ("http", "https")}
    found.carry("proxy", proxies.get(url.partition(":")[0].lower()))
    cookies = "; ".join(f"{name}={value}" for name, value in mapping(job.pop("cookies", None)).items())
    found.carry_headers(mapping(job.pop("headers", None)) | ({"Cookie": cookies} if cookies else {}))
    found.carry_headers({"Referer": job.pop("referer", None)})
    found.carry_groups(texts(job.pop("tags", None)))
    waits = [one for key in ("wait_for", "wait_for_selector", "wait_for_timeout") for one in texts(job.pop(key, None))]
    found.carry("steps", "; ".join(f"wait {one}" for one in waits))
    _filters(found, job.pop("filter", None) or job.pop("filters", None))
    found.lost += [f"the key {name}" for name in job if name not in _NEEDLESS.split()]
    return found


def _browser(job: dict[str, Any]) -> str:
    """The name of the one that renders its page, if any does. `use_browser` is a switch, or such a name."""
    given = str(job.get("use_browser") or "false").lower()
    if given not in ("false", "no", "off", "0") and not is_on(given):
        return given
    if is_on(given) or job.get("navigate") or job.get("kind") == "browser":
        return str(job.get("browser") or "chromium").lower()
    return ""


def _filters(found: ImportedWatch, chain: Any) -> None:
    text_only = False
    for kind, options in _steps(chain):
        value = str(options.get(_USUAL.get(kind, "")) or "")
        text_only |= kind == "html2text" and value != "pyhtml2text"
        if kind in ("shellpipe", "execute"):
            found.lost.append(f"the filter {kind}, because webdelta runs no command")
        elif kind == "sort":
            found.carry("ignore_order", True)
        elif kind in _NEEDLESS_FILTERS.split() and not options.keys() & {"password", "chars"}:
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
    if not isinstance(chain, list):
        chain = [chain] if chain else []
    for step in chain:
        kind, given = next(iter(mapping(step).items()), (str(step)[:80], None))
        yield kind, given if isinstance(given, dict) else {_USUAL.get(kind, ""): given}


def _select(found: ImportedWatch, kind: str, selector: str, options: dict[str, Any]) -> None:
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


def _cut(found: ImportedWatch, kind: str, pattern: str, options: dict[str, Any]) -> None:
    keeps = kind in ("grep", "keep_lines_containing", "re.findall")
    if re.search(r"(?<!\?P)<[a-zA-Z/]", pattern):
        found.lost.append(f"the filter {kind} {pattern}, which is about markup: rules see the text")
    elif (kind == "re.sub" and "\\" in str(options.get("repl", ""))) or (keeps and "select_text" in found.settings):
        found.lost.append(f"the filter {kind} {pattern}")
    else:
        found.carry("select_text" if keeps else "ignore_text", pattern if kind[:3] == "re." else whole_line(pattern))


def _destinations(reporters: dict[str, Any]) -> tuple[list[str], list[str]]:
    """The Apprise URLs of the enabled reporters, and a note for each reporter that has none."""
    enabled = {name: mapping(one) for name, one in reporters.items() if is_on(mapping(one).get("enabled"))}
    urls = {name: _url(name, settings) for name, settings in enabled.items() if name not in _ON_SCREEN}
    return [url for url in urls.values() if url], [f"the reporter {name}" for name, url in urls.items() if not url]


def _url(name: str, settings: dict[str, Any]) -> str:
    if name == "email":
        return _mail(settings, mapping(settings.get("smtp")))
    if name == "gotify":
        return f"{settings.get('server_url', '').replace('http', 'gotify', 1).rstrip('/')}/{settings.get('token', '')}"
    if name == "ntfy":
        return str(settings.get("topic_url", "")).replace("http", "ntfy", 1)
    if name == "mattermost":
        return str(settings.get("webhook_url", "")).replace("http", "mmost", 1).replace("/hooks/", "/")
    try:
        parts = {key: "/".join(quote(one, safe=":") for one in texts(value)) for key, value in settings.items()}
        return _TEMPLATES[name].format(**parts)
    except KeyError:
        return str(settings.get("webhook_url") or "")


def _mail(mail: dict[str, Any], smtp: dict[str, Any]) -> str:
    """A password that is kept in the system's keyring cannot be had."""
    password, needs_one = smtp.get("insecure_password"), is_on(smtp.get("auth", True))
    if mail.get("method", "smtp") != "smtp" or (needs_one and not password):
        return ""
    asked = {"to": mail.get("to"), "from": mail.get("from"), "smtp": smtp.get("host") or "localhost"}
    asked |= {"user": smtp.get("user") or mail.get("from"), "pass": password} if needs_one else {}
    query = urlencode({name: value for name, value in asked.items() if value}, quote_via=quote)
    scheme = "mailtos" if is_on(smtp.get("starttls", True)) else "mailto"
    return f"{scheme}://{asked['smtp']}:{smtp.get('port') or 25}?{query}"
