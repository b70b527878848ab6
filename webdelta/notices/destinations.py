"""Where notices go, through Apprise. No secret of a destination's leaves here in a message."""

import logging
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from enum import Enum, auto
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

import apprise
from apprise.attachment.memory import AttachMemory
from apprise.plugins import url_to_dict
from apprise.utils.parse import parse_qsd

from cypher.errors import SettingError
from cypher.validators import NOT_HERE, SECRET
from graphstore.records import Notice
from webdelta.notices.channels import ONE_FORMAT, Channel, channel_of
from webdelta.notices.mail import mail
from webdelta.notices.messages import as_data, message
from webdelta.notices.outcomes import DeliveryError, Failure, failure_of, observed
from webdelta.notices.webhooks import WEBHOOKS, JsonWebhook, Webhook
from webdelta.text import clipped
from webdelta.watch import named_destinations
from webdelta.watch.secrets import Secrets
from webdelta_errors import WebdeltaError
from webdelta_errors.remedies import SetSetting

SECONDS = 60  # to wait for an answer
SHORT = 800  # the room of a short message, as its service counts

_KEY = re.compile(r"(?<=[?&])webdelta_key=([^&#]+)&?")
_FILE_PARAMETER = re.compile(r"^(template|pgp\w*|\w*(key|sub|cert|ca)_?file)$")
_TYPES = {"broke": "failure", "refused": "warning", "warning": "warning", "recovered": "success", "cleared": "success"}
_SHORTENED = "The full notice could not be sent."

log = logging.getLogger("webdelta")


class Form(Enum):
    """How much of a notice is sent."""

    FULL = auto()
    SHORT = auto()  # its beginning, with no emphasis and no data
    BARE = auto()  # its title and counts, with nothing from the web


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


def label_of(named: str, secrets: Secrets) -> str:
    """What tells it from a watch's other destinations: its name, or where it leads. Its path stays secret."""
    kind = service_of(named, secrets)
    if name := named_destinations.name_of(named):
        return f"{name} ({kind})"
    with suppress(WebdeltaError):
        service = _service(secrets.reveal(named))
        if isinstance(service, Webhook):
            return f"Webhook at {service.host}" + (f":{service.port}" if service.port else "")
        if kind == "E-Mail":
            return f"Mail to {', '.join(address for _, address in getattr(service, 'targets', ()))}"
    return kind


def names_a_file(url: str) -> bool:
    """Some services read a template, a key or a certificate from wherever a parameter says."""
    asked = parse_qsd(url.partition("?")[2])["qsd"]
    return any(_FILE_PARAMETER.search(name) and value for name, value in asked.items())


def send(
    named: str,
    secrets: Secrets,
    watch: str,
    parts: Sequence[Notice],
    report: str | None,
    form: Form = Form.FULL,
) -> None:
    """`report` is attached to mail. Raises DeliveryError if the destination does not take the notice."""
    url = secrets.reveal(named)
    service = _service(url)
    if form == Form.BARE:
        parts = [replace(part, blocks=[], more=len(part.blocks) + part.more) for part in parts]
    title, body, format = _written(service, watch, parts, form)
    if isinstance(service, JsonWebhook):
        service.payload_extras = as_data(watch, parts, form == Form.FULL) | service.payload_extras
    attached = None
    if report and service.service_name == "E-Mail":
        attached = AttachMemory(content=report, name=f"{parts[0].id}.html", mimetype="text/html")
    kind, seconds = _TYPES.get(parts[0].kind, "info"), 2 * sum(service.request_timeout)
    with (
        observed() as outcomes,
        apprise.Apprise(service).notify(
            body, title, kind, format, attach=attached, timeout=seconds, log_level=logging.WARNING
        ) as result,
    ):
        if isinstance(service, Webhook) and service.refused:
            raise DeliveryError(
                f"The webhook answered {service.refused}, a redirect that drops the notice. "
                "If it redirects once it has the notice, write it as jsons://…?redirect=yes.",
                Failure.DOWN,
                SetSetting("give its new address", "notify", "URL", watch),
            )
        if result:
            return
        cause = _without(url, next((entry.message for entry in result.logs()), "It failed."))
        failure = failure_of(outcomes, len(service) // (service.retry + 1))
        if result.status == apprise.AppriseResultStatus.TIMEOUT or Failure.UNCONFIRMED in outcomes:
            cause, failure = "It did not confirm the notice, which may have arrived all the same.", Failure.UNCONFIRMED
        raise DeliveryError(f"{service.service_name}: {cause}", failure)


def takes_report(named: str, secrets: Secrets) -> bool:
    return service_of(named, secrets) == "E-Mail"


def _written(service: apprise.NotifyBase, watch: str, parts: Sequence[Notice], form: Form) -> tuple[str, str, str]:
    """The title, the body, and the format that Apprise is told it has."""
    if form == Form.FULL and service.service_name == "E-Mail" and service.resolve_format("html") == "html":
        return *mail(watch, parts), "html"
    channel = channel_of(service) if form == Form.FULL else _shortened(channel_of(service))
    title, body = message(watch, parts, channel.room, channel.style, "" if form == Form.FULL else _SHORTENED)
    if channel.is_native:
        service.dialect_convert = lambda body, *_: body  # type: ignore[method-assign]
    if service.title_maxlen > 0:
        return clipped(title, service.title_maxlen), body, channel.format
    return "", f"{channel.style.markup.heading(title)}\n{body}", channel.format


def _shortened(channel: Channel) -> Channel:
    markup = replace(channel.style.markup, bold="", struck="")
    return replace(channel, style=replace(channel.style, markup=markup), room=min(channel.room, SHORT))


def _service(url: str) -> apprise.NotifyBase:
    url, key = _without_key(url)
    options = url_to_dict(url)
    if options is None and re.match(r"https?://", url):
        # A web address that no service claims is a webhook. Apprise passes on the parameters that start with -.
        parts = urlsplit(url)
        query = urlencode([(f"-{name}", value) for name, value in parse_qsl(parts.query, keep_blank_values=True)])
        options = url_to_dict(parts._replace(query=query).geturl().replace("http", "json", 1))
    # A redirect would turn the POST into a GET, whose 200 would pass for a delivery.
    asset = apprise.AppriseAsset(http_redirects=False, service_timeout=0)
    service = options and apprise.Apprise.instantiate(dict(options), asset)
    if not options or not isinstance(service, apprise.NotifyBase):
        if re.fullmatch(r"(?:mailto:)?[^\s/:@]+@[^\s/:@]+", url):
            raise SettingError(
                "That is a mail address. Mail also needs the server that sends it, as in mailtos://user:password@server?to=ADDRESS."
            )
        scheme = found[0] if (found := re.match(r"\w{1,20}://", url)) else "…"
        raise SettingError(
            f"notify: this {scheme} destination is unknown or incomplete. Write a URL such as https://host/hook, "
            "mailtos://user:password@host, slack://TOKEN/#channel or ntfy://topic."
        )
    if webhook := WEBHOOKS.get(type(service)):
        hook = webhook(**options | {"redirect": options.get("redirect", True), "asset": asset})
        hook.guarded, hook.key = "redirect" not in options, key
        return _patient(hook, options)
    if type(service).__name__ in ONE_FORMAT and options.pop("format", None):
        service = type(service)(**options | {"asset": asset})
    return _patient(service, options)


def _patient(service: apprise.NotifyBase, options: dict[str, object]) -> apprise.NotifyBase:
    """Apprise gives up after 4 s, when a slow receiver already has the notice. Mail has one limit for every step."""
    if "rto" not in options:
        service.socket_read_timeout = SECONDS
    if "cto" not in options:
        service.socket_connect_timeout = SECONDS if service.service_name == "E-Mail" else SECONDS / 4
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
