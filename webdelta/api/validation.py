"""What can be checked of a watch only with its secrets and the libraries that it will run with."""

import logging
from pathlib import Path

from cypher.addresses import check_url
from cypher.errors import QueryError, SettingError
from cypher.filters import parse_where
from cypher.model import Query
from webdelta.model import setting
from webdelta.watch.secrets import Secrets
from webdelta_errors import Diagnostic, combine
from webdelta_errors.remedies import SetSetting

log = logging.getLogger("webdelta")


def validate(query: Query, secrets: Secrets) -> None:
    """Refuse now what would otherwise fail when nobody is looking."""
    settings = query.settings
    if settings.source and not Path(settings.source).expanduser().is_absolute():
        raise SettingError("source: give the folder's full path, because a worker may run anywhere.")
    if bool(settings.login) != bool(settings.login_field) or (settings.login_check and not settings.login):
        raise SettingError("login: give both the page with the form and, in login_field, what to fill in.")
    if settings.posts and (settings.rendered or settings.method == "GET"):
        raise SettingError("body: it is sent by POST, and only to a page that is not rendered. In Chromium, use steps.")
    for name in ("notice_subject", "notice_body"):
        if source := getattr(settings, name):
            from webdelta.notices import templates

            templates.check(name, source)
    if settings.uses_model:
        _warn_of_model(query, secrets)
    if settings.base_url:
        check_url(settings.base_url)
    try:
        parse_where(settings.notify_where, query.variables, (*query.values, *query.offered))
    except QueryError as error:
        raise SettingError(combine("notify_where:", error)) from None
    for named in settings.notify:
        from webdelta.notices import destinations

        destinations.check(named, secrets)


def _warn_of_model(query: Query, secrets: Secrets) -> None:
    """Neither is refused: the worker may have a model that this process has not, and notices go out regardless."""
    from webdelta.worker.reviews import BEHIND_A_LOGIN, is_private

    if not setting.named(secrets):
        log.warning("No language model is named here. Name one in the web app, or set WEBDELTA_MODEL_URL.")
    if is_private(query) and not query.settings.send_private:
        log.warning(Diagnostic(BEHIND_A_LOGIN, SetSetting("allow it", "send_private")))
