"""The `COUPLING_QUERY::` settings. This table also makes the flags of `add`."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

from cypher import validators as read
from cypher.selectors import page_selector, selector
from cypher.tokens import quote


class Setting(NamedTuple):
    """How one setting is read, and how its flag is described."""

    read: Callable[[str], Any]
    placeholder: str  # empty for a switch
    help: str
    meaning: bool = False  # whether changing it changes what the watch sees or compares


def _one(default: Any, read: Callable[[str], Any], placeholder: str, help: str, meaning: bool = False) -> Any:
    return field(default=default, metadata={"setting": Setting(read, placeholder, help, meaning)})


@dataclass(frozen=True)
class Settings:
    """A watch's settings, with their defaults."""

    title: str = _one("", read.short_text, "TEXT", "what to call the watch in the app")
    group: str = _one("", read.short_text, "NAME", "file the watch under this name")
    depth: int | None = _one(None, read.count(0, read.MAX_HOPS), "N", "links to follow from the URL (5)")
    whole_site: bool = _one(False, read.switch, "", "do not keep to the URL's folder")
    below: bool = _one(False, read.switch, "", "keep to the addresses under the URL, not to its folder")
    host: tuple[str, ...] = _one((), read.host, "HOST", "crawl this host too; *.example.com", meaning=True)
    exclude: tuple[str, ...] = _one((), read.url_pattern, "PATTERN", "never ask for such URLs; '*/tag/*'", meaning=True)
    include: tuple[str, ...] = _one((), read.url_pattern, "PATTERN", "ask for such URLs after all", meaning=True)
    max_pages: int = _one(50_000, read.count(1), "N", "pages to request in one snapshot (50000)", meaning=True)
    identity: str = _one("content", read.identity, "MODE", "content, last-modified or bytes", meaning=True)
    select: tuple[str, ...] = _one((), selector, "SELECTOR", "compare only this: CSS, XPath or JSONPath", meaning=True)
    ignore: tuple[str, ...] = _one((), page_selector, "SELECTOR", "do not compare this", meaning=True)
    ignore_text: tuple[str, ...] = _one((), read.pattern, "REGEX", "do not compare this text", meaning=True)
    select_text: tuple[str, ...] = _one((), read.pattern, "REGEX", "compare only this text", meaning=True)
    ignore_param: tuple[str, ...] = _one((), read.text, "NAME", "drop this URL parameter", meaning=True)
    ignore_order: bool = _one(False, read.switch, "", "do not compare the order of the text", meaning=True)
    compare: tuple[str, ...] = _one((), read.parts, "PARTS", "compare meta, images or forms too", meaning=True)
    major: tuple[str, ...] = _one((), selector, "SELECTOR", "a change in these elements always matters")
    minor: tuple[str, ...] = _one((), selector, "SELECTOR", "a change in these elements never does")
    items: tuple[str, ...] = _one(
        (), selector, "SELECTOR", "these are the items of the list; none for no list", meaning=True
    )
    javascript: bool = _one(False, read.switch, "", "render pages in Chromium", meaning=True)
    steps: str = _one("", read.steps, "STEPS", "first do this in Chromium: 'click .more; wait .all'", meaning=True)
    screenshots: bool = _one(False, read.switch, "", "render pages, and keep a picture of each version", meaning=True)
    visual: float | None = _one(
        None, read.percent, "PERCENT", "more of the picture than this is a change", meaning=True
    )
    connections: int = _one(4, read.count(1, 64), "N", "connections to one host (4)")
    delay: float = _one(0.0, read.seconds(0), "SECONDS", "time between requests to one host (0)")
    timeout: float = _one(30.0, read.seconds(0.1), "SECONDS", "time limit for one response (30)")
    max_size: int = _one(20_000_000, read.size, "SIZE", "size limit for one response (20 MB)")
    refetch_every: int = _one(10, read.count(1), "N", "make every Nth crawl unconditional (10); 1 for all")
    ignore_robots: bool = _one(False, read.switch, "", "do not obey robots.txt")
    user_agent: str = _one("", read.header_value, "TEXT", "the User-Agent header")
    header: tuple[str, ...] = _one((), read.header, "'NAME: VALUE'", "send a header; VALUE may be env:NAME")
    basic_auth: str = _one("", read.secret, "USER:PASSWORD", "sign in with this, or with env:NAME")
    cookies: str = _one("", read.text, "FILE", "send the cookies of a cookies.txt")
    login: str = _one("", read.address, "URL", "sign in through the form on this page")
    login_field: tuple[str, ...] = _one((), read.form_field, "NAME=VALUE", "fill this in there; VALUE may be env:NAME")
    login_check: str = _one("", read.text, "TEXT", "what the site shows once that has worked, such as 'Log out'")
    body: str = _one("", read.text, "TEXT", "POST this form or JSON to the start URL; may hold env:NAME", meaning=True)
    method: str = _one("", read.method, "GET|POST", "of the start URL (GET, or POST with a body)", meaning=True)
    proxy: str = _one("", read.proxy, "URL", "connect through this proxy, or env:NAME")
    ca_file: str = _one("", read.text, "FILE", "trust the certificates in this PEM file")
    insecure: bool = _one(False, read.switch, "", "accept invalid TLS certificates")
    polling_frequency: str = _one(
        "", read.schedule, "PERIOD", "'30 days', 'daily 08:00 UTC', 'hourly mon-fri 9-17', or cron"
    )
    report: tuple[str, ...] = _one((), read.text, "VARIABLES", "only these variables set off notices and exit status")
    source: str = _one("", read.text, "FOLDER", "import the archives and mirrors that appear here")
    base_url: str = _one("", read.text, "URL", "where the root of each folder in the source stands on the web")
    settle: float = _one(10.0, read.seconds(0), "SECONDS", "import a file once it has not grown for this long (10)")
    notify: tuple[str, ...] = _one(
        (), read.text, "URL", "send notices to this Apprise URL, env:NAME, or named destination"
    )
    alert: str = _one("major", read.alert, "major|all", "which changes set off notices and --exit-code (major)")
    notify_where: str = _one("", read.text, "PREDICATES", "tell only of such changes, as in 'price FELL'")
    tell_me: str = _one("", read.sentence, "TEXT", "have the language model tell only of such changes")
    summarize: bool = _one(False, read.switch, "", "have the language model sum changes up")
    send_private: bool = _one(False, read.switch, "", "let the model see these pages, although they need a login")
    notice_subject: str = _one("", read.template, "TEMPLATE", "such as '{{ title }}: {{ summary }}'")
    notice_body: str = _one("", read.template, "TEMPLATE", "the text of a notice of changes; \\n starts a line")
    digest: str = _one("", read.time_of_day, "TIME", "gather notices until 'daily 08:00'")
    quiet_flapping: bool = _one(False, read.switch, "", "do not tell again of a page that flips back and forth")
    attach_report: bool = _one(False, read.switch, "", "attach the HTML report to mail")
    keep: str = _one("", read.retention, "N|PERIOD", "prune all but this many snapshots, or those of '90 days'")

    @property
    def posts(self) -> bool:
        return self.method == "POST" or bool(self.body)

    @property
    def uses_model(self) -> bool:
        return bool(self.tell_me) or self.summarize

    @property
    def pictured(self) -> bool:
        return self.screenshots or self.visual is not None

    @property
    def rendered(self) -> bool:
        return self.javascript or bool(self.steps) or self.pictured

    def lines(self, meaning: bool = False) -> list[str]:
        """The settings that differ from the default, in the query language."""
        return [
            setting_line(name, value)
            for name, setting in SETTINGS.items()
            if (setting.meaning or not meaning) and getattr(self, name) != getattr(DEFAULTS, name)
            for value in (getattr(self, name) if repeats(name) else [getattr(self, name)])
        ]


DEFAULTS = Settings()
SETTINGS: dict[str, Setting] = {f.name: f.metadata["setting"] for f in fields(Settings)}
ALIASES = {"every": "polling_frequency"}


def repeats(name: str) -> bool:
    return isinstance(getattr(DEFAULTS, name), tuple)


def setting_line(name: str, value: object) -> str:
    written = str(value).lower() if isinstance(value, bool) else str(value)
    return f"COUPLING_QUERY::{name} EQUALS {quote(written)}"
