"""From what a user gives `add` (a URL, a list of URLs or a query, and settings) to a query and a free name."""

import re
import unicodedata
from collections.abc import Container, Mapping
from dataclasses import replace
from itertools import chain, count
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from w3lib.encoding import html_to_unicode

from crawler.content.formats import OFFICE_SIGNATURES
from cypher import validators
from cypher.addresses import check_url, has_scheme
from cypher.errors import SettingError, suggestion
from cypher.model import Query
from cypher.parser import parse
from cypher.rewrite import checked, site_settings, with_default, with_settings
from cypher.settings import ALIASES, DEFAULTS, SETTINGS, Settings, repeats
from cypher.shorthand import DEFAULT_DEPTH, PATTERN_SETTINGS, site_query
from cypher.tokens import MAX_QUERY_LENGTH, quote
from graphstore.records import WatchInfo, label_stem
from webdelta.watch.address_keys import as_text, with_secret_keys
from webdelta.watch.named_destinations import reference_to
from webdelta.watch.secret_needs import PRIVATE
from webdelta.watch.secrets import Secrets, only_whole_fields
from webdelta.watch.url_lists import listed_urls, pages_in_workbook
from webdelta_errors import WebdeltaError

_SIGN_IN = re.compile(r"(?i)^(https?://)?([^/@\s]+:[^/\s]*)@")
# As the last part of a bare name, these are a file's ending and not a top-level domain.
_FILE_ENDINGS = (".cq", ".txt", ".query", ".cypher", ".csv", ".tsv", ".xlsx", ".ods")
_NO_URL = re.compile(r"\[.*\]\s|\s.*[\[\"“'=]|^[^/?]*[\[<=]")
# Every query names its start. Brackets and quotes alone say nothing, because a list's other cells hold them too.
_START = re.compile(r"""(?i)\[\s*url\s*\]|\w\]\s*(EQUALS|IN)\s*[("'“„‘]""")


def definition(target: str | Path, options: Mapping[str, object], secrets: Secrets) -> Query:
    """`target` is a URL, the path of a file, or a query's text. `options` are settings by name."""
    settings = written_settings(options, secrets)
    is_file = isinstance(target, Path) or _is_file_name(target)
    text = read_file(Path(target)) if is_file else str(target)
    lines = [line for line in map(str.strip, text.splitlines()) if line and not line.startswith("#")]
    if is_file and not lines:
        raise SettingError(f"{target} holds nothing. Write a query into it, or one URL to a line.")
    like_query = any(map(_NO_URL.search, lines))
    is_list = len(lines) > 1 or (is_file and not _SIGN_IN.match("".join(lines)))
    if is_list and not (like_query and _START.search("\n".join(lines))):
        if urls := listed_urls(text, is_file and str(target).lower().endswith(".csv")):
            return site_definition(urls, settings, secrets, trusted=True)
        if not like_query and any(re.search(r"[\s,;]", line) for line in lines):
            raise SettingError("There is no URL and no query in it. Write one URL to a line, as https://example.com/.")
    if like_query or not lines:
        return with_secret_keys(without_secrets(parse(with_settings(text, settings))), secrets)
    return site_definition(lines, settings, secrets, trusted=True)


def without_secrets(query: Query) -> Query:
    """The query, unless a secret is written out in it. The parser cannot refuse that: stored queries may have one."""
    for name in PRIVATE:
        values = getattr(query.settings, name)
        if not all(map(only_whole_fields, values if repeats(name) else [values])):
            raise SettingError(f"{name}: {validators.NOT_HERE} That must be the whole value, not part of a word.")
    return query


def site_definition(
    lines: list[str], settings: dict[str, list[object]], secrets: Secrets, trusted: bool = False
) -> Query:
    """The query for some URLs. Nothing here is taken for a file's name, nor, unless `trusted`, for a secret's."""
    if not trusted:
        lines = list(map(as_text, lines))
        if "login" in settings:
            settings["login"] = [as_text(str(address)) for address in settings["login"]]
    if signed_in := len(lines) == 1 and _SIGN_IN.match(lines[0]):
        settings["basic_auth"] = [secrets.name_login(unquote(signed_in[2]))]
        lines = [(signed_in[1] or "") + lines[0][signed_in.end() :]]
    urls = list(dict.fromkeys(map(check_url, lines)))
    if len(urls) > 1:
        settings.setdefault("depth", [0])
    start = parse(with_settings(f"a[url] EQUALS {quote(urls[0])}", settings | {"report": []}))
    rest = {name: values for name, values in settings.items() if name not in PATTERN_SETTINGS}
    return with_secret_keys(parse(with_settings(site_query(urls, start.settings), rest)), secrets)


def with_rules(settings: Settings, rules: Mapping[str, object]) -> Settings:
    added: dict[str, Any] = {
        name: (*getattr(settings, name), *(checked(name, rule) for rule in _listed(value)))
        for name, value in rules.items()
    }
    return replace(settings, **added)


def in_effect(watch: WatchInfo) -> Query:
    """Its query, with the watch's own default for `alert` written out."""
    return with_alert(parse(watch.query), watch.default_alert)


def with_alert(query: Query, default: str) -> Query:
    return query if default == DEFAULTS.alert else parse(with_default(query.text, "alert", default))


def dropped(old: Query, new: Query) -> list[str]:
    """The settings and values that `new` no longer has. Those that can hold a secret are only named."""
    before, after = old.settings, new.settings
    if (old_site := site_settings(old)) and (new_site := site_settings(new)):
        before, after = with_site(old, old_site), with_site(new, new_site)
    found = []
    for name in SETTINGS:
        was, now, default = (getattr(settings, name) for settings in (before, after, DEFAULTS))
        lost = []
        if repeats(name):
            lost = [one for one in was if one not in now]
        elif was != default and now == default:
            lost = [was]
        for value in lost:
            found.append(name if name in PRIVATE or isinstance(value, bool) else f"{name} {quote(str(value))}")
    names = {value.name for value in new.values}
    return [*dict.fromkeys(found), *(f"VALUE {value.name}" for value in old.values if value.name not in names)]


def with_site(query: Query, site: Settings) -> Settings:
    (start,) = query.starts.values()
    usual = 0 if len(start.values) > 1 else DEFAULT_DEPTH
    depth = None if site.depth == usual else site.depth
    return replace(query.settings, depth=depth, whole_site=site.whole_site, below=site.below)


def read_file(path: Path) -> str:
    try:
        with path.expanduser().open("rb") as file:
            data = file.read(4 * MAX_QUERY_LENGTH + 1)
    except OSError as error:
        raise WebdeltaError(
            f"Cannot read {path}: {error.strerror}. A URL needs its host, as in https://example.com/."
        ) from None
    if len(data) > 4 * MAX_QUERY_LENGTH:
        raise SettingError(f"{path} is larger than {4 * MAX_QUERY_LENGTH // 10**6} MB. Split it among several watches.")
    if data.startswith(OFFICE_SIGNATURES):
        return "\n".join(page.url for page in pages_in_workbook(data))
    return html_to_unicode(None, data)[1]


def _is_file_name(target: str) -> bool:
    if "\n" in target or len(target) > 1000 or "\0" in target:
        return False
    try:
        if Path(target).is_file():
            return True
    except OSError:
        return False
    if re.match(r"[A-Za-z]:[\\/]|\.{0,2}[\\/](?!/)|~", target):
        return True
    first = target.partition("/")[0]
    is_host = has_scheme(target) or first == "localhost" or re.search(r"[.:\[\s]", first)
    return not is_host or first.lower().endswith(_FILE_ENDINGS)


def known_setting(given: str) -> str:
    """A setting may be named as its flag is."""
    name = given.strip().lstrip("-").lower().replace("-", "_")
    if (name := ALIASES.get(name, name)) not in SETTINGS:
        raise SettingError(f"There is no setting {given}.{suggestion(name, [*SETTINGS, *ALIASES])}")
    return name


def written_settings(options: Mapping[str, object], secrets: Secrets) -> dict[str, list[object]]:
    settings: dict[str, list[object]] = {}
    for given, value in options.items():
        name = known_setting(given)
        if values := _listed(value):
            settings[name] = [_as_written(name, one, secrets) for one in values]
    return settings


def _listed(value: object) -> list[object]:
    return [] if value is None else list(value) if isinstance(value, list | tuple) else [value]


def _as_written(name: str, value: object, secrets: Secrets) -> object:
    text = str(value)
    if name in ("cookies", "ca_file"):
        if not (path := Path(text).expanduser().absolute()).is_file():
            raise SettingError(f"{name}: there is no file {path}.")
        return path
    if name == "source":
        if not (path := Path(text).expanduser().absolute()).is_dir():
            raise SettingError(f"source: there is no folder {path}.")
        return path
    if name == "body" and re.search(r"(?i)pass(?:word|wd)|token|secret|api.?key", text):
        return secrets.name_compound(str(checked(name, text)))
    if name == "notify" and (named := reference_to(text, secrets)):
        return named
    if name == "notify":
        # Even a plain webhook's path is as good as a password.
        return secrets.name_compound(str(checked(name, text)))
    if name == "header" and ":" in text:
        # Any header could be a secret, whatever its name.
        header, _, content = text.partition(":")
        return f"{header}: {secrets.name_header(validators.header_value(content))}"
    if name == "login_field" and "=" in text:
        field, _, content = text.partition("=")
        return f"{field}={secrets.name(content) if content else ''}"
    if name == "basic_auth" and ":" not in text:
        raise SettingError("basic_auth: write USER:PASSWORD, USER:env:NAME or env:NAME.")
    if name == "basic_auth":
        return secrets.name_login(text)
    return secrets.name(text) if name == "proxy" and "@" in text else value


def free_name(title: str, address: str, stems: Container[str]) -> str:
    """A name for a watch, from its title or else its address. `stems` are the label stems that are taken."""
    plain = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode()
    host, _, path = re.sub(r"^\w+://(www\.)?|^www\.|[?#].*", "", address.lower()).partition("/")
    of_address = f"{host.partition(':')[0]} {path.removesuffix('.html')}"
    words = re.findall(r"[a-z0-9]+", plain.lower() if re.search("[A-Za-z]{2}", plain) else of_address)
    stem = re.sub("^(?![a-z])", "site-", "-".join(words))[:40].rstrip("-")
    candidates = chain([stem], (f"{stem}-{number}" for number in count(2)))
    return next(name for name in candidates if label_stem(name) not in stems)
