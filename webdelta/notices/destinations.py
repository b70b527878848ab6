"""Where notices go, through Apprise. No secret of a destination's leaves here in a message."""

import logging
import re
from collections.abc import Callable, Sequence
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

import apprise
from apprise.attachment.memory import AttachMemory
from apprise.utils.parse import parse_qsd

from cypher.errors import SettingError
from cypher.setting_values import NOT_HERE, SECRET
from graphstore.records import Notice
from webdelta.notices.mail import mail
from webdelta.notices.messages import as_data, as_markdown, for_chat, message
from webdelta.notices.webhooks import WEBHOOKS, JsonWebhook, Webhook
from webdelta.watch.secrets import Secrets
from webdelta_errors import WebdeltaError

SECONDS = 60

_KEY = re.compile(r"(?<=[?&])webdelta_key=([^&#]+)&?")
_FILE_PARAMETER = re.compile(r"^(template|pgp\w*|\w*(key|sub|cert|ca)_?file)$")
_TYPES = {"broke": "failure", "refused": "warning", "recovered": "success"}
# Apprise passes plain text to these as it is, and they read it as Markdown.
_ALWAYS_MARKDOWN = ("Discord", "Guilded", "Mattermost")

log = logging.getLogger("webdelta")


def check(named: str, secrets: Secrets) -> None:
    try:
        url = secrets.reveal(named)
    except WebdeltaError as error:
        # The worker may run with another environment.
        log.warning("A destination could not be checked. %s", error)
        return
    service = _service(url)
    if not SECRET.search(named) and (service.url(privacy=True) != service.url() or _KEY.search(named)):
        raise SettingError(f"notify: {NOT_HERE}")


def service_of(named: str, secrets: Secrets) -> str:
    """What kind of destination it is, which gives nothing of it away."""
    try:
        service = _service(secrets.reveal(named))
    except WebdeltaError:
        return "A destination that cannot be read here"
    return "Webhook" if isinstance(service, Webhook) else str(service.service_name)


def names_a_file(url: str) -> bool:
    """Some services read a template, a key or a certificate from wherever a parameter says."""
    asked = parse_qsd(url.partition("?")[2])["qsd"]
    return any(_FILE_PARAMETER.search(name) and value for name, value in asked.items())


def send(named: str, secrets: Secrets, watch: str, parts: Sequence[Notice], report: Callable[[], str] | None) -> None:
    url = secrets.reveal(named)
    service = _service(url)
    is_mail = service.service_name == "E-Mail"
    title, body, format = _written(service, watch, parts)
    if isinstance(service, JsonWebhook):
        service.payload_extras = as_data(watch, parts) | service.payload_extras
    attached = None
    if report and is_mail:
        attached = AttachMemory(content=report(), name=f"{parts[0].id}.html", mimetype="text/html")
    kind = _TYPES.get(parts[0].kind, "info")
    with apprise.Apprise(service).notify(
        body, title, kind, format, attach=attached, timeout=SECONDS, log_level=logging.WARNING
    ) as result:
        if isinstance(service, Webhook) and service.refused:
            raise WebdeltaError(
                f"The webhook answered {service.refused}, a redirect that drops the notice. Give its new address "
                "with `webdelta edit`. If it redirects once it has the notice, write it as jsons://…?redirect=yes."
            )
        if not result:
            cause = next((entry.message for entry in result.logs()), "it gave no answer in time.")
            raise WebdeltaError(f"{service.service_name}: {_without(url, cause)}")


def _written(service: apprise.NotifyBase, watch: str, parts: Sequence[Notice]) -> tuple[str, str, str]:
    """The title, the body, and the format that Apprise is told it has."""
    # The margin is for what Apprise escapes.
    room = int(service.body_maxlen * 0.9)
    if service.service_name == "E-Mail" and service.resolve_format("html") == "html":
        return *mail(watch, parts), "html"
    if service.service_name == "E-Mail" or isinstance(service, Webhook):
        return *message(watch, parts, room), "text"
    if service.service_name in _ALWAYS_MARKDOWN and service.resolve_format("text") == "text":
        return *message(watch, parts, room, as_markdown), "text"
    if service.resolve_format("markdown") == "markdown":
        return *message(watch, parts, room, as_markdown), "markdown"
    return *message(watch, parts, room, for_chat), "text"


def _service(url: str) -> apprise.NotifyBase:
    url, key = _without_key(url)
    # A redirect would turn the POST into a GET, whose 200 would pass for a delivery.
    asset = apprise.AppriseAsset(http_redirects=False)
    service = apprise.Apprise.instantiate(url, asset)
    if service is None and re.match(r"https?://", url):
        # A web address that no service claims is a webhook. Apprise passes on the parameters that start with -.
        parts = urlsplit(url)
        query = urlencode([(f"-{name}", value) for name, value in parse_qsl(parts.query, keep_blank_values=True)])
        url = parts._replace(query=query).geturl().replace("http", "json", 1)
        if not (service := apprise.Apprise.instantiate(url, asset)):
            url = parts.geturl()
    if service is None:
        scheme = found[0] if (found := re.match(r"\w{1,20}://", url)) else "…"
        raise SettingError(
            f"notify: Apprise cannot use this {scheme} destination. Write a URL such as https://host/hook, "
            "mailtos://user:password@host, slack://TOKEN/#channel or ntfy://topic."
        )
    if webhook := WEBHOOKS.get(type(service)):
        options = webhook.parse_url(url)
        service = webhook(**options | {"redirect": options.get("redirect", True)})
        service.guarded, service.key = "redirect" not in options, key
    return service


def _without_key(url: str) -> tuple[str, str]:
    """A webhook's `webdelta_key` is for us, and never sent."""
    found = _KEY.search(url)
    if not found:
        return url, ""
    return (url[: found.start()] + url[found.end() :]).rstrip("?&"), unquote(found[1])


def _without(url: str, text: str) -> str:
    parts = {part for form in (url, unquote(url)) for part in re.split(r"[:/@?&=]", form)[1:] if len(part) > 3}
    for part in sorted(parts, key=len, reverse=True):
        text = text.replace(part, "…")
    return text[:300]
