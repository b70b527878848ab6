"""A watch's settings as the fields of a form."""

from dataclasses import dataclass

from cypher.model import Query
from cypher.rewrite import site_settings
from cypher.settings import DEFAULTS, repeats
from cypher.shorthand import DEFAULT_DEPTH

SCOPES = {"page": "This page", "section": "This section", "site": "The whole site"}
SCHEDULES = {"hourly": "Every hour", "6 hours": "Every 6 hours", "daily": "Every day", "weekly": "Every week"}
SCHEDULES |= {"": "Only when I ask"}


@dataclass(frozen=True)
class Field:
    """The form field of one setting."""

    name: str
    label: str
    help: str = ""
    choices: tuple[tuple[str, str], ...] = ()

    @property
    def kind(self) -> str:
        if self.choices or repeats(self.name) or self.name in ("notice_body", "body"):
            return "choice" if self.choices else "lines"
        return "switch" if isinstance(getattr(DEFAULTS, self.name), bool) else "text"

    @property
    def usual(self) -> str:
        default = DEFAULT_DEPTH if self.name == "depth" else getattr(DEFAULTS, self.name)
        return "" if isinstance(default, tuple | bool) else str(default).removesuffix(".0")


_SELECTORS = "CSS selectors, XPaths or JSONPaths, one to a line."
_ALERTS = (("major", "Only what matters"), ("all", "Every change, minor ones too"))
_IDENTITIES = (("content", "Title, text and links"), ("last-modified", "The page's date"), ("bytes", "Every byte"))
_ALL = [
    Field("title", "Title"),
    Field("group", "Group", "Watches of one group can be read together."),
    Field("depth", "Links to follow", "How many clicks away from the address a page may be."),
    Field(
        "polling_frequency",
        "Check",
        "Such as “daily”, “monday 08:00 Europe/Berlin”, “30 minutes mon-fri 9-17” or a cron line.",
    ),
    Field("alert", "Tell me of", choices=_ALERTS),
    Field("digest", "Gather notices until", "Such as “daily 08:00”. Empty sends each at once."),
    Field("notify_where", "Only changes where", "Such as: price FELL, or: page[inserted] CONTAINS “recall”"),
    Field("tell_me", "Tell me only of", "In your own words, such as: changes to refunds or data sharing"),
    Field("summarize", "Sum changes up"),
    Field("send_private", "Let the model see these pages, also if they are behind a login"),
    Field("notice_subject", "Subject", "A template, such as: {{ title }}: {{ summary }}"),
    Field("notice_body", "Text", "Such as: {% for change in changes %}{{ change.title }} {{ change.url }}{% endfor %}"),
    Field(
        "body",
        "Form or JSON to send",
        "For an address that needs a POST, such as a search. Links are never followed so.",
    ),
    Field("quiet_flapping", "Stay quiet about a page that flips back and forth"),
    Field("attach_report", "Attach the report to mail"),
    Field("select", "Watch only these parts", _SELECTORS),
    Field("ignore", "Ignore these parts", _SELECTORS),
    Field("ignore_text", "Ignore this text", "Regular expressions, one to a line."),
    Field("select_text", "Watch only this text", "Regular expressions, one to a line. Links are then not compared."),
    Field("major", "Parts that always matter", _SELECTORS),
    Field("minor", "Parts that never matter", _SELECTORS),
    Field("items", "The items of the list", f"{_SELECTORS} Empty finds them by itself, and “none” finds none."),
    Field("exclude", "Leave out these addresses", "One to a line. * stands for anything, as in */tag/*"),
    Field("ignore_order", "Ignore the order of the text"),
    Field("compare", "Also compare", "Any of meta, images and forms, one to a line."),
    Field("javascript", "Run the page's JavaScript"),
    Field("steps", "Steps before a page is read", "Such as: fill #postcode with 10115; click .search; wait .results"),
    Field("screenshots", "Keep a screenshot of each version"),
    Field("visual", "A change of looks counts from", "A percentage of the screenshot, such as 1. Empty for none."),
    Field("login", "Sign-in page", "For a site with a form to sign in, which gets the name and password below."),
    Field("login_check", "Words that show you are signed in", "Such as “Log out”. Most sites need none."),
    Field("include", "Take in these addresses", "Also if they look like actions or other views. One to a line."),
    Field("host", "Other hosts to follow", "One to a line, such as *.example.com"),
    Field("ignore_param", "Address parameters to drop", "One name to a line."),
    Field("identity", "Compare", choices=_IDENTITIES),
    Field("max_pages", "Most pages"),
    Field("connections", "Connections to one host"),
    Field("delay", "Seconds between requests"),
    Field("timeout", "Seconds to wait for a page"),
    Field("max_size", "Largest page", "In bytes, or such as “20 MB”."),
    Field("user_agent", "User agent"),
    Field("ignore_robots", "Disregard robots.txt"),
    Field("insecure", "Accept invalid certificates"),
    Field("keep", "Keep pages for", "Such as “90 days”, or a number of snapshots. Empty keeps all. Changes stay."),
]
FIELDS = {field.name: field for field in _ALL}
LABELS = {field.name: field.label for field in _ALL} | {"url": "Address", "scope": "Watch", "since": "From"}
LABELS |= {"whole_site": SCOPES["site"], "notify": "Destination", "header": "Header", "basic_auth": "Password"}
LABELS |= {"proxy": "Proxy", "until": "To", "cookies": "Cookies", "login_field": "User name and password"}


def shown(query: Query) -> dict[str, str]:
    """What the fields hold. A query that was written by hand may have no one address, and no scope."""
    texts = {name: _text(field, getattr(query.settings, name)) for name, field in FIELDS.items() if name != "depth"}
    if len(starts := query.addresses) == 1:
        texts["url"] = starts[0]
    if site := site_settings(query):
        scope = "page" if not site.depth else "site" if site.whole_site else "section"
        texts |= {"scope": scope, "depth": "" if site.depth in (0, DEFAULT_DEPTH) else str(site.depth)}
    elif not query.edges:
        texts |= {"scope": "page", "depth": ""}
    return texts


def _text(field: Field, value: object) -> str:
    if isinstance(value, tuple):
        return "\n".join(value)
    if field.name == "notice_body":
        return str(value).replace("\\n", "\n")
    if isinstance(value, bool):
        return "on" if value else ""
    return str(value) if field.choices or value != getattr(DEFAULTS, field.name) else ""
