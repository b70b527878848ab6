"""Webhooks that follow a redirect only if the notice goes along. After 301, 302 or 303, a POST becomes a bare GET."""

from typing import Any

from apprise import URLBase
from apprise.plugins.custom_form import NotifyForm
from apprise.plugins.custom_json import NotifyJSON
from apprise.plugins.custom_xml import NotifyXML
from requests import PreparedRequest, RequestException, Response
from requests.auth import HTTPBasicAuth
from requests.utils import get_netrc_auth


class Webhook(URLBase):
    refused: int | None = None  # the status of a redirect that was not followed

    @property
    def request_auth(self) -> Any:
        """The one place where Apprise lets a request be seen before it is sent."""
        credentials = super().request_auth

        def prepare(request: PreparedRequest) -> PreparedRequest:
            request.register_hook("response", self._check)
            login = credentials or get_netrc_auth(str(request.url))
            return HTTPBasicAuth(*login)(request) if login else request

        return prepare

    def _check(self, response: Response, **_: object) -> None:
        if response.is_redirect and response.status_code not in (307, 308):
            self.refused = response.status_code
            response.close()
            raise RequestException


class _Json(Webhook, NotifyJSON):
    pass


class _Form(Webhook, NotifyForm):
    pass


class _Xml(Webhook, NotifyXML):
    pass


WEBHOOKS: dict[type, Any] = {NotifyJSON: _Json, NotifyForm: _Form, NotifyXML: _Xml}
