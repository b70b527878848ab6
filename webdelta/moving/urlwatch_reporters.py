"""The reporters in urlwatch's or webchanges' configuration, as Apprise URLs."""

from typing import Any
from urllib.parse import quote, urlencode

from webdelta.moving.found import is_on, mapping, texts

_ON_SCREEN = ("stdout", "browser", "text", "html", "markdown")
_TEMPLATES = {
    "pushover": "pover://{user}@{app}",
    "pushbullet": "pbul://{api_key}",
    "prowl": "prowl://{api_key}",
    "ifttt": "ifttt://{key}@{event}",
    "telegram": "tgram://{bot_token}/{chat_id}",
}


def destinations(reporters: dict[str, Any]) -> tuple[list[str], list[str]]:
    """The URLs, and what has none."""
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
    return f"mailto{'s' * is_on(smtp.get('starttls', True))}://{asked['smtp']}:{smtp.get('port') or 25}?{query}"
