"""A watch's destinations, and a test of them."""

from dataclasses import dataclass

from cypher.parser import parse
from graphstore import notices, watches
from webdelta.api.connection import Connection
from webdelta.watch.schedule import utc_now
from webdelta.watch.secrets import Secrets
from webdelta_errors import WebdeltaError, diagnostic
from webdelta_errors.remedies import SetSetting


@dataclass(frozen=True)
class Sent:
    """How a test notice to one destination went."""

    destination: str  # as the query names it
    error: str | None


def services(connection: Connection, name: str) -> dict[str, str]:
    from webdelta.notices import destinations

    named = parse(watches.find(connection.db, name).query).settings.notify
    return {one: destinations.service_of(one, Secrets(connection.home)) for one in named}


def send_test(connection: Connection, name: str) -> list[Sent]:
    from webdelta.notices import content, destinations

    named = parse(watches.find(connection.db, name).query).settings.notify
    if not named:
        raise WebdeltaError(f"{name} has no destination.", SetSetting("give it one", "notify", "URL", name))
    notice = content.about_state(name, "test", f"Notices about {name} will arrive here.", utc_now())
    sent = []
    for destination in named:
        try:
            destinations.send(destination, Secrets(connection.home), name, [notice], None)
            notices.release(connection.db, name, destination, utc_now())
            sent.append(Sent(destination, None))
        except WebdeltaError as error:
            sent.append(Sent(destination, diagnostic(error)))
    return sent
