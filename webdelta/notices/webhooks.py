"""Webhooks that sign what they send, and follow a redirect only if the notice goes along.

After 301, 302 or 303, a POST becomes a bare GET.
"""

import hashlib
import hmac
from typing import Any

from apprise import URLBase
from apprise.plugins.custom_form import NotifyForm
from apprise.plugins.custom_json import NotifyJSON
from apprise.plugins.custom_xml import NotifyXML
from requests import PreparedRequest, RequestException, Response
from requests.auth import HTTPBasicAuth
from requests.utils import get_netrc_auth


class Webhook(URLBase):
    """What webdelta adds to Apprise's webhooks: a signature, and a check of redirects."""

    guarded = True
    key = ""
    refused: int | None = None  # the status of a redirect that was not followed

    @property
    def request_auth(self) -> Any:
        """The one place where Apprise lets a request be seen before it is sent."""
        credentials = super().request_auth

        def prepare(request: PreparedRequest) -> PreparedRequest:
            if self.guarded:
                request.register_hook("response", self._check)
            if self.key:
                body = request.body if isinstance(request.body, bytes) else str(request.body or "").encode()
                signature = hmac.new(self.key.encode(), body, hashlib.sha256).hexdigest()
                request.headers["X-Webdelta-Signature"] = f"sha256={signature}"
            login = credentials or get_netrc_auth(str(request.url))
            return HTTPBasicAuth(*login)(request) if login else request

        return prepare

    def _check(self, response: Response, **_: object) -> None:
        if response.is_redirect and response.status_code not in (307, 308):
            self.refused = response.status_code
            response.close()
            raise RequestException


class JsonWebhook(Webhook, NotifyJSON):
    """A webhook that is sent JSON."""


class _Form(Webhook, NotifyForm):
    pass


class _Xml(Webhook, NotifyXML):
    pass


WEBHOOKS: dict[type, Any] = {NotifyJSON: JsonWebhook, NotifyForm: _Form, NotifyXML: _Xml}
