"""The language model: name it, test it, and try a sentence on past changes."""

from dataclasses import dataclass, replace
from urllib.parse import urlsplit

from cypher.rewrite import checked
from graphstore import watches
from graphstore.records import Change
from webdelta.api.connection import Connection
from webdelta.model import setting
from webdelta.model.setting import Model
from webdelta.watch.schedule import settings_of
from webdelta.watch.secrets import Secrets
from webdelta_errors import WebdeltaError

MOST_TRIED = 10  # changes
SAMPLE = (
    "Only changes to refunds",
    "Terms (modified)",
    ["Before: Returns are refunded.\nNow: Returns are not refunded."],
)


@dataclass(frozen=True)
class ModelInfo:
    """The model that is named, without its key."""

    url: str
    name: str
    has_key: bool
    daily_cap: int
    is_from_environment: bool


def info(connection: Connection) -> ModelInfo | None:
    if not (model := setting.named(Secrets(connection.home))):
        return None
    return ModelInfo(model.url, model.name, bool(model.key), model.daily_cap, model.is_from_environment)


def store(connection: Connection, url: str | None, name: str, key: str | None, daily_cap: int | str) -> None:
    secrets = Secrets(connection.home)
    old = setting.named(secrets)
    if old and old.is_from_environment:
        raise WebdeltaError("The server's environment names the model, so it can be changed only there.")
    model = None if url is None else setting.checked(url, name, key or "", daily_cap)
    if model and old and key is None and urlsplit(old.url)[:2] == urlsplit(model.url)[:2]:
        model = replace(model, key=old.key)
    setting.store(secrets, model)


def test(connection: Connection) -> str:
    from webdelta.model import chat, questions
    from webdelta.worker.model_session import PATIENCE

    answer = chat.ask(_named(connection), questions.verdict(*SAMPLE), PATIENCE)
    return f"{'Wanted' if answer['wanted'] else 'Turned down'}: {answer['reason']}"


def trial(connection: Connection, name: str, sentence: str) -> list[Change]:
    from webdelta.worker.model_session import open_session
    from webdelta.worker.reviews import review_of

    db, tried = connection.db, list[Change]()
    _named(connection)
    settings = settings_of(watches.find(db, name).query)
    settings = replace(settings, tell_me=str(checked("tell_me", sentence)), summarize=False)
    with open_session(db, name, Secrets(connection.home)) as session:
        for snapshot in reversed([one for one in watches.snapshots(db, name) if one.major][-MOST_TRIED:]):
            found, changes, _ = review_of(db, name, snapshot, settings, session, MOST_TRIED - len(tried))
            if found.failure and not (tried or found.changes):
                raise WebdeltaError(found.failure)
            tried += [replace(one, review=found.changes[one.id]) for one in changes if one.id in found.changes]
            if len(tried) >= MOST_TRIED:
                break
    return tried


def _named(connection: Connection) -> Model:
    if not (model := setting.named(Secrets(connection.home))):
        raise WebdeltaError("No language model is named. Name one under Setup in the web app.")
    return model
