"""The fields that take secrets, as settings. They are empty whenever a form is first shown."""

import re
from urllib.parse import quote, urlencode

from cypher.errors import SettingError
from webdelta.web.context import Form
from webdelta.web.watch_edits import Given

_PARTS = ("address", "token", "chat", "topic", "server")


def access(form: Form) -> Given:
    user, password, cookie = form.get("site_user", "").strip(), form.get("site_password", ""), form.get("cookie", "")
    if password and not user:
        raise SettingError("The site's password needs its user name.")
    headers = [line for line in form.get("header", "").splitlines() if line.strip()]
    if cookie.strip():
        headers.append(f"Cookie: {cookie.strip().removeprefix('Cookie:').strip()}")
    given: Given = {"basic_auth": user and f"{user}:{password}", "header": headers}
    if form.get("login", "").strip():
        given |= {"basic_auth": "", "login_field": [f"user={user}", f"password={password}"] if user else []}
    return {name: value for name, value in (given | {"proxy": form.get("proxy", "").strip()}).items() if value}


def notices(form: Form) -> Given:
    typed = form.get("notify", "").strip()
    if re.fullmatch(r"(?:mailto:)?[^\s/:@]+@[^\s/:@]+", typed):
        raise SettingError(
            "That is a mail address. Type it under “Or by mail”, with the server that is to send the mail."
        )
    destinations = list(filter(None, (*form.getlist("destination"), typed, _mail(form))))
    return {"notify": destinations} if destinations else {}


def destination(form: Form) -> str:
    """From the form for a named destination."""
    kind, (address, token, chat, topic, server) = form.get("kind"), (form.get(name, "").strip() for name in _PARTS)
    if kind == "telegram" and token and chat:
        return f"tgram://{quote(token, safe=':')}/{quote(chat, safe='')}"
    if kind == "ntfy" and topic:
        scheme = "ntfy" if server.startswith("http://") else "ntfys"
        return (
            f"{scheme}://{quote(server.rpartition('://')[2].strip('/') or 'ntfy.sh', safe=':')}/{quote(topic, safe='')}"
        )
    if found := {"mail": _mail(form) if kind == "mail" else "", "webhook": address}.get(str(kind)):
        return found
    raise SettingError("Fill in the fields for that kind of destination.")


def _mail(form: Form) -> str:
    to, server, user = (form.get(f"mail_{name}", "").strip() for name in ("to", "server", "user"))
    password = form.get("mail_password", "")
    if not (to or server or user or password):
        return ""
    if "@" not in to or not server:
        raise SettingError("Mail needs the address that it goes to, and the server that sends it.")
    host, _, port = server.partition(":")
    # A password never travels in the clear. Port 465 is encrypted from the start, and the others on request.
    mode = "ssl" if port == "465" else "starttls" if password else "insecure"
    login = f"{quote(user or to, safe='')}:{quote(password, safe='')}@" if password else ""
    options = {"to": to, "from": user if "@" in user else to.partition(",")[0], "smtp": host, "mode": mode}
    scheme = "mailto" if mode == "insecure" else "mailtos"
    return f"{scheme}://{login}{quote(server, safe=':')}?{urlencode(options, quote_via=quote)}"
