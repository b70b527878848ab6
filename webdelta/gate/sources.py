"""Open a folder, an archive or a live address as a build."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from crawler.archives.archive import Archive
from crawler.errors import FetchError, HttpError
from crawler.live.downloader import SharedHostState
from crawler.records import Response, Source
from crawler.redirects import RedirectChain
from crawler.urls import Urls, is_web, origin_of
from crawler.walk import NoPrevious, crawl
from cypher.settings import DEFAULTS
from cypher.validators import MAX_HOPS
from webdelta.gate.build import Build, BuildResponse, answer_of
from webdelta.gate.contents import CSS, HTML
from webdelta.gate.static_host import StaticHost, named_base
from webdelta.progress import Progress
from webdelta.snapshot import sources
from webdelta.watch.definition import site_definition, written_settings
from webdelta.watch.policy import QueryPolicy
from webdelta.watch.secrets import Secrets
from webdelta_errors import WebdeltaError

NOWHERE = "https://site.invalid/"  # the base of folders that name none


class _Stored:
    """A build in a folder or an archive."""

    def __init__(self, path: Path, stack: ExitStack, base_url: str, progress: Progress) -> None:
        self._path = path
        self._archive = None
        if path.is_dir():
            self.base = base_url
            return
        if not path.exists():
            raise WebdeltaError(f"There is no folder or archive {path}. A live address starts with https://.")
        archive = Archive(
            [path],
            Urls(),
            NoPrevious(),
            DEFAULTS.max_size,
            lambda url, format: format in ("", CSS, *HTML),
            lambda records: progress("Reading records", records, None),
        )
        self._archive = stack.enter_context(closing(archive))
        origins = Counter(f"{origin_of(url)}/" for url, format in archive.formats() if format in HTML)
        holds_base = base_url and any(url.startswith(base_url) for url, _ in archive.formats())
        self.base = base_url if holds_base else max(origins, key=origins.__getitem__, default="")

    def named_base(self) -> str:
        return "" if self._archive else named_base(self._path)

    def build(self, bases: list[str]) -> Build:
        if self._archive:
            build = Build(self._archive, bases)
            build.include(url for url, format in self._archive.formats() if format in ("", *HTML))
        else:
            build = Build(folder := StaticHost(self._path, bases[0], DEFAULTS.max_size), bases)
            build.include(folder.addresses())
        if not any(map(build.page, build.addresses)):
            raise WebdeltaError(f"{self._path} holds no web page. Give the folder that the site was built into.")
        return build


class _Live:
    """A build on the live web. A watch's crawl finds its pages, so that it follows no link that acts, nor a trap."""

    def __init__(
        self, address: str, stack: ExitStack, settings: Mapping[str, object], home: Path, progress: Progress
    ) -> None:
        self._progress = progress
        self._secrets = Secrets(home)
        self._settings = written_settings({"depth": MAX_HOPS, **settings}, self._secrets)
        self._answers: dict[str, BuildResponse] = {}
        policy = self._policy(address)
        self._source: Source = stack.enter_context(
            sources.live(policy, self._secrets, SharedHostState(home / "hosts"))
        )[0]
        self.workers, self.scheme, self.covers = self._source.workers, self._source.scheme, self._source.covers
        self._start = self._landed(policy.urls.resolved(next(policy.starts())[1]))
        self.base = self._start[: self._start.partition("?")[0].rindex("/") + 1]

    def named_base(self) -> str:
        return ""

    def get(self, url: str, validators: Response | None) -> Response:
        response = self._source.get(url, None)
        self._answers[url] = answer_of(response)
        return response

    def build(self, bases: list[str]) -> Build:
        policy = self._policy(self._start)
        with crawl(self, policy, NoPrevious()) as walk:
            for done, _ in enumerate(walk.visits(), 1):
                self._progress("Crawling", done, done + walk.waiting)
        avoided = {*walk.link_filter.left_out, *(url for url, one in walk.statuses.items() if one.state == "left_out")}
        build = Build(
            self._source, bases, lambda url: policy.urls.page(url) in avoided or policy.link_rules.forbids(url)
        )
        unchecked = {url: BuildResponse(unknown=one) for url, one in walk.statuses.items() if one.state == "unknown"}
        for url, answer in (unchecked | self._answers).items():
            address = build.address(self.base, url)
            # `/d/index.html` may redirect to `/d/`, which is the same address.
            if not (answer.redirect and build.address(url, answer.redirect) == address):
                build.answers[address] = answer
        build.include(unchecked | self._answers)
        return build

    def _policy(self, address: str) -> QueryPolicy:
        return QueryPolicy(site_definition([address], dict(self._settings), self._secrets))

    def _landed(self, url: str) -> str:
        chain = RedirectChain(url)
        try:
            response = chain.follow(lambda url: self._source.get(url, None))
            if response.code != 200:
                raise HttpError(response.code)
        except FetchError as error:
            raise WebdeltaError(f"{chain.url} could not be checked: {error}.") from None
        return chain.url


@contextmanager
def opened(
    given: Collection[str | Path], base_url: str | None, settings: Mapping[str, object], home: Path, progress: Progress
) -> Iterator[list[Build]]:
    """`settings` are for live addresses."""
    named = sources.folder_url(base_url, Urls()) if base_url else ""
    with ExitStack() as stack:
        sides = [
            _Live(one, stack, settings, home, progress)
            if isinstance(one, str) and is_web(one.lower())
            else _Stored(Path(one).expanduser(), stack, named, progress)
            for one in given
        ]
        # Only the old build is believed if both name a base, or a wrong one in the new build would pass.
        named = named or next(filter(None, (side.named_base() for side in sides)), "")
        named = named and sources.folder_url(named, Urls())
        bases = list(dict.fromkeys(filter(None, [named, *(side.base for side in sides)])))
        bases = bases or [NOWHERE]
        builds = [side.build([side.base or bases[0], *bases]) for side in sides]
        with ThreadPoolExecutor(DEFAULTS.connections) as pool:
            for side, build in zip(sides, builds, strict=True):
                if isinstance(side, _Live):
                    list(pool.map(build.follow, _assets(build)))
        yield builds


def _assets(build: Build) -> set[str]:
    pages = ((address, answer.contents) for address, answer in build.answers.items() if answer.contents)
    return {target for address, page in pages for target, _ in build.references(address, page, page.assets)}
