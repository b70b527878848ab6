"""Open the live web, mirror folders or archives for one snapshot."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from datetime import datetime
from pathlib import Path

from crawler.archives.mirror import Mirror
from crawler.errors import CrawlError
from crawler.live.credentials import Access
from crawler.live.downloader import Downloader, Limits, SharedHostState
from crawler.live.keys import KeyedSource, Keys
from crawler.live.login import Login
from crawler.live.posting import Posting
from crawler.records import Previous, Source
from crawler.urls import Urls, host_of, origin_of
from cypher import validators
from cypher.addresses import check_url, has_scheme
from cypher.settings import Settings
from cypher.steps import parse_steps
from webdelta.progress import Progress
from webdelta.watch.address_keys import keys_of
from webdelta.watch.attributes import with_schemes
from webdelta.watch.policy import QueryPolicy
from webdelta.watch.secrets import Secrets

Opener = Callable[[QueryPolicy, Previous, datetime | None], AbstractContextManager[Source]]
"""Gives the pages of one date in the past. It is told what the snapshot before held, and when that was."""


@contextmanager
def live(
    policy: QueryPolicy, secrets: Secrets, shared: SharedHostState, retry_login: bool = False
) -> Iterator[tuple[Source, datetime | None]]:
    """With `retry_login`, a login is tried even if it was refused before."""
    settings = policy.query.settings
    limits = Limits(
        settings.connections, settings.delay, settings.timeout, settings.max_size, not settings.ignore_robots
    )
    access = _access(settings, secrets, keys_of(policy.query, secrets))
    with closing(Downloader(policy.start_urls, policy.scope, limits, access, policy.wants, shared=shared)) as web:
        if settings.login:
            web.sign_in(_login(policy, web, secrets, retry_login))
        if not settings.rendered:
            yield Posting(web, policy.is_start, secrets.reveal(settings.body)) if settings.posts else web, None
            return
        try:
            from crawler.browser.renderer import Renderer, RenderOptions
        except ImportError:
            raise CrawlError(
                "This watch renders JavaScript, which needs `pip install playwright pillow` (the extra `javascript`)."
            ) from None
        steps = [step._replace(text=secrets.reveal(step.text)) for step in parse_steps(settings.steps)]
        options = RenderOptions(policy.link_rules.forbids, policy.is_start, steps, settings.pictured, policy.ignored_on)
        with closing(Renderer(web, limits, options)) as rendered:
            yield rendered, None


@contextmanager
def imported(
    paths: Sequence[Path], base_url: str | None, policy: QueryPolicy, previous: Previous, progress: Progress
) -> Iterator[tuple[Source, datetime | None]]:
    """With the time of capture, if the files tell it."""
    max_size = policy.query.settings.max_size
    for path in paths:
        if not path.exists():
            raise CrawlError(f"There is no folder or archive {path}.")
    if all(path.is_dir() for path in paths):
        # Later entries settle a host's scheme: what the watch has seen comes last, and https after http.
        known = [*reversed(policy.start_urls), *previous.pages]
        base = base_url and folder_url(base_url, policy.urls, known)
        yield Mirror(list(paths), base, policy.urls, known, max_size), None
        return
    if base_url or any(path.is_dir() for path in paths):
        raise CrawlError("A snapshot comes either from folders or from archives, and only a folder has a base URL.")
    from crawler.archives.archive import Archive

    def reading(records: int) -> None:
        progress("Reading records", records, None)

    with closing(Archive(list(paths), policy.urls, previous, max_size, policy.wants, reading)) as archive:
        yield archive, archive.captured_at


@contextmanager
def with_keys(
    opened: AbstractContextManager[tuple[Source, datetime | None]], policy: QueryPolicy, secrets: Secrets
) -> Iterator[tuple[Source, datetime | None]]:
    """For what was imported: its addresses have the keys written out which the query only names."""
    keys = keys_of(policy.query, secrets)
    with opened as (source, captured_at):
        yield KeyedSource(source, keys) if keys else source, captured_at


@contextmanager
def undated(opened: AbstractContextManager[Source]) -> Iterator[tuple[Source, datetime | None]]:
    with opened as source:
        yield source, None


def anonymous(settings: Settings, secrets: Secrets) -> Access:
    """For a stranger's server: the watch's way out to the web, with none of its credentials."""
    return Access(proxy=secrets.reveal(settings.proxy), ca_file=settings.ca_file)


def folder_url(base_url: str, urls: Urls, known: Sequence[str] = ()) -> str:
    """Without a scheme it takes that of the `known` pages on its host, or else https."""
    url = check_url(base_url)
    if not has_scheme(url):
        host = host_of(urls.canonical(f"https://{url}"))
        origin = next((origin_of(other) for other in reversed(known) if host_of(other) == host), "https:")
        url = f"{origin.partition(':')[0]}://{url}"
    return urls.canonical(url).partition("?")[0].removesuffix("/") + "/"


def _access(settings: Settings, secrets: Secrets, keys: Keys) -> Access:
    headers = (secrets.reveal(header).partition(":") for header in settings.header)
    return Access(
        user_agent=settings.user_agent,
        headers={name: validators.header_value(value) for name, _, value in headers},
        basic_auth=secrets.reveal(settings.basic_auth),
        cookies=settings.cookies,
        proxy=secrets.reveal(settings.proxy),
        ca_file=settings.ca_file,
        insecure=settings.insecure,
        keys=keys,
    )


def session_files(policy: QueryPolicy, secrets: Secrets) -> set[Path]:
    """Where the session of the query's login may be kept."""
    starts = with_schemes(next(policy.starts())[1])
    return {secrets.session_file(_login_url(policy, start), policy.query.settings) for start in starts}


def _login_url(policy: QueryPolicy, start: str) -> str:
    login = policy.query.settings.login
    address = login if login[0] == "/" or has_scheme(login) else f"//{login}"
    return policy.urls.resolve(policy.urls.resolved(start), address) or address


def _login(policy: QueryPolicy, web: Downloader, secrets: Secrets, retry_login: bool) -> Login:
    settings = policy.query.settings
    start = next(policy.starts())[1]
    url = _login_url(policy, start if has_scheme(start) else f"{web.scheme(start)}://{start}")
    fields = {name: secrets.reveal(value) for name, _, value in (one.partition("=") for one in settings.login_field)}
    file = secrets.session_file(url, settings)
    if retry_login:
        file.unlink(missing_ok=True)
    key = hashlib.scrypt(repr(fields).encode(), salt=f"{url} {settings.login_check}".encode(), n=2**12, r=8, p=1)
    return Login(url, fields, settings.login_check, file, key.hex())
