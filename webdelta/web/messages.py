"""The library's messages as the app shows them: each remedy is a link, or is left out if it needs a terminal."""

import logging
from dataclasses import dataclass
from urllib.parse import quote, urlencode

from markupsafe import Markup, escape

from cypher.settings import SETTINGS, repeats
from webdelta.text import clipped
from webdelta.web.forms import FIELDS, LABELS
from webdelta_errors import Diagnostic, WebdeltaError, diagnostic
from webdelta_errors.remedies import Remedy, RunCommand, SetSetting

_FIELD_IDS = {name: name for name in (*FIELDS, "notify", "header", "proxy")} | {
    "whole_site": "scope",
    "basic_auth": "site_user",
    "login_field": "site_user",
    "cookies": "cookie",
}


@dataclass(frozen=True)
class Page:
    """A page of the app that does what a command does."""

    path: str  # it may hold {watch}
    title: str
    for_editors: bool = False


_OVERVIEW = Page("/watches/{watch}", "the watch's overview")
_SETTINGS = Page("/watches/{watch}/edit", "the watch's settings", for_editors=True)
_PAGES = {
    ("list",): Page("/watches", "the list of watches"),
    ("import",): Page("/import", "the import page", for_editors=True),
    ("account",): Page("/people", "the list of people", for_editors=True),
    ("add",): Page("/new", "the form for a new watch", for_editors=True),
    ("add", "--replace"): Page("/watches/{watch}/query", "the query editor", for_editors=True),
    ("edit",): _SETTINGS,
    ("remove",): _SETTINGS,
    ("snapshot",): _OVERVIEW,
    ("log",): _OVERVIEW,
    ("table",): Page("/watches/{watch}/pages", "the watch's pages"),
    ("changes",): Page("/watches/{watch}/changes", "the watch's changes"),
    ("history",): Page("/watches/{watch}/versions", "the page's versions"),
}
"""By a command's name and flags. The app has no page for any other."""


def as_html(message: str | WebdeltaError, watch: str = "", is_editor: bool = True, width: int | None = None) -> Markup:
    """The cause, cut to `width`, and a sentence for each remedy that this person can follow in the app.

    `watch` is the one that the message is about, for remedies that do not name theirs.
    """
    found = diagnostic(message)
    cause = clipped(found.cause, width) if width else found.cause
    sentences = (as_link(remedy, watch, is_editor) for remedy in found.remedies)
    return Markup(" ").join([escape(cause), *filter(None, sentences)])


def as_text(message: str | WebdeltaError) -> str:
    """The same without links, for JSON."""
    found = diagnostic(message)
    sentences = (as_link(remedy).striptags() for remedy in found.remedies)
    return " ".join([found.cause, *filter(None, sentences)])


def as_link(remedy: Remedy, watch: str = "", is_editor: bool = True) -> Markup:
    """A sentence with a link to the field or the page for a remedy. It is empty if there is none."""
    action = None
    if isinstance(remedy, SetSetting) and is_editor:
        action = _change_field(remedy, remedy.watch or watch)
    elif isinstance(remedy, RunCommand):
        action = _open_page(remedy, watch, is_editor)
    return Markup("To {}, {}.").format(remedy.purpose, action) if action else Markup()


def _change_field(remedy: SetSetting, watch: str) -> Markup | None:
    name = remedy.setting
    if name not in _FIELD_IDS:
        return None
    field = escape(f"“{LABELS[name]}”")
    if watch:
        field = _link(f"{_SETTINGS.path.format(watch=quote(watch))}#{_FIELD_IDS[name]}", field)
    placeholder = SETTINGS[name].placeholder
    if not placeholder:
        wording = "turn off {field}" if remedy.unset else "choose {field}"
    elif remedy.unset or remedy.value in ("", placeholder):
        wording = "change {field}"
    else:
        wording = "add {value} to {field}" if repeats(name) else "set {field} to {value}"
    return Markup(wording).format(field=field, value=Markup("<code>{}</code>").format(remedy.value))


def _open_page(remedy: RunCommand, watch: str, is_editor: bool) -> Markup | None:
    command, *arguments = remedy.arguments
    page = _PAGES.get((command, *(one for one in arguments if one.startswith("--"))))
    if arguments and arguments[0] != "NAME":
        watch = arguments[0]
    if page is None or (page.for_editors and not is_editor) or ("{watch}" in page.path and not watch):
        return None
    address = page.path.format(watch=quote(watch))
    if command == "history":
        address += "?" + urlencode({"url": arguments[-1]})
    return Markup("open {}").format(_link(address, page.title))


def _link(address: str, text: str) -> Markup:
    return Markup('<a href="{}">{}</a>').format(address, text)


def of_record(record: logging.LogRecord) -> Diagnostic:
    """The message of a log record, with the remedies that it or its arguments carry."""
    if not record.args or not isinstance(record.args, tuple):
        return diagnostic(record.msg if isinstance(record.msg, Diagnostic) else record.getMessage())
    values: list[object] = []
    remedies: list[Remedy] = []
    for argument in record.args:
        if isinstance(argument, Diagnostic | WebdeltaError):
            values.append(argument.cause)
            remedies += argument.remedies
        else:
            values.append(argument)
    return Diagnostic(str(record.msg) % tuple(values), *remedies)
