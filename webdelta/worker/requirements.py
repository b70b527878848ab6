"""What a watch needs from the worker that runs it. One that lacks something gives the others time to step in."""

import os
from datetime import datetime, timedelta

from cypher.settings import Settings
from graphstore.records import State
from webdelta.watch.schedule import Timetable
from webdelta.watch.secret_needs import ADDRESS, needs_of
from webdelta.watch.secrets import Secrets
from webdelta_errors import WebdeltaError, diagnostic

HEAD_START = timedelta(minutes=5)


def lack_to_crawl(settings: Settings, secrets: Secrets) -> str | None:
    if settings.source:
        return None
    for file in filter(None, (settings.cookies, settings.ca_file)):
        if not os.access(os.path.expanduser(file), os.R_OK):
            return f"The watch needs {file}, which cannot be read."
    sent = *settings.header, settings.basic_auth, settings.proxy, *settings.login_field, settings.steps, settings.body
    return lack(secrets, *sent)


def lack_of_keys(query: str, secrets: Secrets) -> str | None:
    """Why a key that one of the query's addresses names cannot be had."""
    return lack(secrets, *(need.reference for need in needs_of(query) if need.purpose == ADDRESS))


def lack(secrets: Secrets, *texts: str) -> str | None:
    """Why one of the secrets that these name cannot be had."""
    try:
        for text in texts:
            secrets.reveal(text)
    except WebdeltaError as error:
        return diagnostic(error)
    return None


def others_had_time(state: State, now: datetime) -> bool:
    """Whether the watch has stayed due for so long since it was passed over that no worker has what it needs."""
    if state.lacking_since is None:
        return False
    # The mark may be from a worker that looked just as the last run ended.
    due = Timetable(state).next_run(state.lacking_since) or now
    return max(state.lacking_since, due) + HEAD_START <= now
