"""A watch's destinations, those that have names, a test of them, and a preview of its notices."""

from dataclasses import dataclass, replace

from cypher.parser import parse
from cypher.validators import SECRET, template
from graphstore import changes, notices, watches
from graphstore.changes import History
from graphstore.errors import NotFoundError
from webdelta.api.connection import Connection
from webdelta.watch import named_destinations
from webdelta.watch.schedule import settings_of, utc_now
from webdelta.watch.secrets import Secrets
from webdelta_errors import WebdeltaError, diagnostic
from webdelta_errors.remedies import SetSetting


@dataclass(frozen=True)
class Sent:
    """How a test notice to one destination went."""

    destination: str  # as the query names it
    error: str | None


@dataclass(frozen=True)
class Destination:
    """One that has a name."""

    name: str
    service: str
    watches: list[str]  # that send to it


def all_named(connection: Connection) -> list[Destination]:
    from webdelta.notices import destinations

    secrets, found = Secrets(connection.home), []
    chosen = {watch.name: settings_of(watch.query).notify for watch in watches.all_watches(connection.db)}
    for name in named_destinations.names(secrets):
        named = named_destinations.reference(name)
        users = [watch for watch, own in chosen.items() if named in own]
        found.append(Destination(name, destinations.service_of(named, secrets), users))
    return found


def set_named(connection: Connection, name: str, url: str | None) -> None:
    """What waits for it is tried again at once."""
    from webdelta.notices import destinations

    secrets, named = Secrets(connection.home), named_destinations.reference(name)
    users = next((one.watches for one in all_named(connection) if one.name == name), [])
    if url is None and users:
        raise WebdeltaError(f"{', '.join(users[:5])} still send to {name}. Take it out of their settings first.")
    if url is not None:
        if SECRET.search(url):
            raise WebdeltaError("Give the destination's own address. It cannot refer to another secret.")
        destinations.check(secrets.name_text(url.strip()), secrets)
    secrets.replace(named, url and url.strip())
    for watch in users:
        others = [one for one in settings_of(watches.find(connection.db, watch).query).notify if one != named]
        notices.wake(connection.db, watch, others, utc_now())


def test_named(connection: Connection, name: str) -> None:
    from webdelta.notices import content, destinations

    notice = content.about_state(name, "test", "Notices of webdelta will arrive here.", utc_now())
    destinations.send(named_destinations.reference(name), Secrets(connection.home), name, [notice], None)


def preview(connection: Connection, name: str, subject: str, body: str) -> tuple[str, str]:
    """The notice of the watch's latest changes, as these templates would word it."""
    from webdelta.notices import content, messages, templates

    db = connection.db
    query = parse(watches.find(db, name).query)
    subject, body = (template(text) if text.strip() else "" for text in (subject, body))
    settings = replace(query.settings, notice_subject=subject, notice_body=body)
    changed = [one for one in watches.snapshots(db, name) if one.added or one.removed or one.modified]
    if not changed:
        raise NotFoundError("The watch has no change yet to show a notice of. Try again once it has.")
    newest = next((one for one in reversed(changed) if one.major), changed[-1])
    history = History(db, name, [newest])
    found = list(history.changes(history.value_names(query)))
    notice = content.about_changes(
        name, newest, found, changes.site_wide(db, name, newest.number, found), {}, bool(newest.major)
    )
    notice = replace(notice, watch=name)
    templates.filled(notice, settings)  # so that a mistake is told
    return messages.message(name, [content.as_wanted(notice, settings)], 10_000)


def services(connection: Connection, name: str) -> dict[str, str]:
    from webdelta.notices import destinations

    named = parse(watches.find(connection.db, name).query).settings.notify
    return {one: destinations.label_of(one, Secrets(connection.home)) for one in named}


def send_test(connection: Connection, name: str) -> list[Sent]:
    from webdelta.notices import content, destinations

    settings = parse(watches.find(connection.db, name).query).settings
    if not (named := settings.notify):
        raise WebdeltaError(f"{name} has no destination.", SetSetting("give it one", "notify", "URL", name))
    notice = content.about_state(name, "test", f"Notices about {settings.title or name} will arrive here.", utc_now())
    notice = content.as_wanted(replace(notice, watch=name), settings)
    sent = []
    for destination in named:
        try:
            destinations.send(destination, Secrets(connection.home), name, [notice], None)
            notices.release(connection.db, name, destination, utc_now())
            sent.append(Sent(destination, None))
        except WebdeltaError as error:
            sent.append(Sent(destination, diagnostic(error)))
    return sent
