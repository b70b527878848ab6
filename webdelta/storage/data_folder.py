"""What watches need from their data folder, and the database does not hold: typed secrets, and the app's accounts."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

from pydantic import BaseModel

from graphstore.records import WatchInfo
from webdelta.storage.account_file import AccountFile, People
from webdelta.watch.schedule import settings_of
from webdelta.watch.secret_needs import absent_from, lacking, needs_of
from webdelta.watch.secrets import Secrets
from webdelta_errors import Diagnostic, WebdeltaError, combine
from webdelta_errors.remedies import RunCommand

log = logging.getLogger("webdelta")


class Belongings(BaseModel):
    """What a backup holds beside its watches. Unless it was made with secrets, that is only the accounts' names."""

    names: list[str] = []
    people: People = People()
    secrets: dict[str, str] = {}


def gather(home: Path, watches: Sequence[WatchInfo], with_secrets: bool) -> Belongings:
    try:
        people = AccountFile(home).read()
    except WebdeltaError as error:
        if with_secrets:
            raise
        log.warning("The backup names no accounts. %s", error)
        people = People()
    if not with_secrets:
        return Belongings(names=sorted(people.accounts))
    people.keys = {digest: key for digest, key in people.keys.items() if key.kind != "session"}
    secrets = Secrets(home).stored(need.reference for watch in watches for need in needs_of(watch.query))
    belongings = Belongings(names=sorted(people.accounts), people=people, secrets=secrets)
    for lack in _of_watches(home, watches):
        log.warning("%s", lack)
    return belongings


def bring_in(home: Path, belongings: Belongings) -> None:
    """What the data folder already has stays as it is."""
    Secrets(home).adopt(belongings.secrets)
    if belongings.people.accounts and (added := AccountFile(home).adopt(belongings.people)):
        log.info("Restored the accounts of %s.", ", ".join(added))


def missing(home: Path, belongings: Belongings, restored: Sequence[WatchInfo]) -> list[str]:
    """A sentence for each watch that lacks something here, and one for the accounts."""
    found = list(_of_watches(home, restored))
    present = AccountFile(home).read().accounts if belongings.names else {}
    if absent := [name for name in belongings.names if name not in present]:
        sign_in = "" if present else " The app asks nobody to sign in until there is one."
        found.append(
            Diagnostic(
                f"These accounts are missing: {', '.join(absent)}.{sign_in}",
                RunCommand("make one again, with its stars and read marks", ("account", "NAME")),
            )
        )
    if found and not (belongings.secrets or belongings.people.accounts):
        found.append(
            Diagnostic(
                "This backup has no typed secrets or accounts.",
                RunCommand("write one that has them", ("backup", "FILE", "--with-secrets")),
            )
        )
    return found


def _of_watches(home: Path, watches: Sequence[WatchInfo]) -> Iterator[str]:
    secrets = Secrets(home)
    for watch in watches:
        if absent := absent_from(watch.query, secrets.has):
            yield combine(f"{watch.name}:", lacking(absent, most=None))
        settings = settings_of(watch.query)
        for file in filter(None, (settings.cookies, settings.ca_file, settings.source)):
            if not Path(file).expanduser().exists():
                yield f"{watch.name}: it needs {file}, which is not on this machine."
