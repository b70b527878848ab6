"""A 1 GB archive, a redesign of 5,000 pages, a page of 50,000 changed lines, and each limit ten times over."""

import gzip
import json
import random
import resource
from io import BytesIO

import brotli
from harness import bench
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from tests.support.site import Reply, Site, page, redirect, write_mirror
from webdelta import Tracker

WORDS = [f"{chr(97 + n % 26)}{n:x}" for n in range(20_000)]
WEIGHTS = [1 / rank for rank in range(1, len(WORDS) + 1)]


def prose(seed, length):
    return " ".join(random.Random(seed).choices(WORDS, WEIGHTS, k=length))


def large_archive(b):
    paragraphs = [f"<p>{prose(n, 200)}</p>" for n in range(2000)]
    with (path := b.folder / "large.warc").open("wb") as file:
        writer, rng, count = WARCWriter(file, gzip=False), random.Random(1), 0
        while file.tell() < 10**9:
            links = [f"/{count * 10 + n}" for n in range(1, 11)]
            body = page(f"Page {count}", "".join(rng.sample(paragraphs, 120)), links).encode()
            http = StatusAndHeaders("200 OK", [("Content-Type", "text/html")], protocol="HTTP/1.1")
            url = f"https://site.test/{count}"
            writer.write_record(writer.create_warc_record(url, "response", BytesIO(body), len(body), http_headers=http))
            count += 1
    b.webdelta("add", "archive", "site.test/0", "--depth", 4)
    run = b.webdelta("snapshot", "archive", "--from", path, "--format", "json")
    assert json.loads(run.out)["pages"] == count, run.out
    b.report(f"import of a 1 GB archive ({count:,} pages)", run.seconds, "s")
    b.report("  memory, with the reader processes", run.megabytes, "MB", 500)
    path.unlink()


def redesign(b):
    """Every URL, title and template changes, a tenth of each text is rewritten, and a tenth have no partner."""

    def version(name, numbers):
        pages = {}
        for n in numbers:
            own = f"{prose(n, 270)}</p><p>{prose(f'{name} {n}', 30)}"
            pages[f"/{name}/{n}.html"] = page(f"{prose(n, 3)} | {name}", f"{prose(name, 200)}</p><p>{own}")
        return write_mirror(b.folder / name, pages | {"/": page("Start", links=list(pages))})

    b.webdelta("add", "moves", "site.test")
    b.webdelta("snapshot", "moves", "--from", version("old", range(5000)))
    run = b.webdelta("snapshot", "moves", "--from", version("new", range(500, 5500)))
    b.report("snapshot with moves among 5,000 removed and 5,000 added pages", run.seconds, "s", 60)
    with Tracker() as tracker:
        pairs = [(p.url, p.moved_to) for p in tracker.diff("moves").pages if p.moved_to]
    right = sum(old.replace("/old/", "/new/") == new for old, new in pairs)
    print(f"  {right:,} of 4,500 found, {len(pairs) - right} wrong")
    b.missed += right < 4050 or right < len(pairs)


def long_diff(b):
    b.webdelta("add", "long", "site.test")
    for version, extra in (("a", ""), ("b", "<p>one more line")):
        lines = "".join(f"<p>item {n} of the list costs {version}{n % 997} today" for n in range(50_000))
        b.webdelta("snapshot", "long", "--from", write_mirror(b.folder / version, {"/": page("List", extra + lines)}))
    run = b.webdelta("show", "long", "/", "--format", "json")
    assert len(json.loads(run.out)["edits"]) >= 50_000
    b.report("page diff of 50,000 changed lines", run.seconds, "s", 5)


def drip(request):
    request.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
    while not request.server.site.closed.wait(1):
        request.wfile.write(b"x")


def limits(b):
    huge = b" " * 200_000_000
    faults = {
        "200 MB body": Reply(huge),
        "gzip of 200 MB": Reply(gzip.compress(huge, 1), headers={"Content-Encoding": "gzip"}),
        "brotli of 200 MB": Reply(brotli.compress(huge, quality=1), headers={"Content-Encoding": "br"}),
        "sitemap that unpacks to 600 MB": Reply(gzip.compress(huge, 1) * 3, type="application/gzip"),
        "a byte a second for ever": drip,
        "1,000,000 links": "".join(f"<a href={n:x}></a>" for n in range(10**6)),
        "4,000,000 nested elements": "<div>" * 3_999_999,
        "endless redirects": lambda request: redirect(f"{request.path}x"),
        "Retry-After of 600 s": Reply(status=429, headers={"Retry-After": 600}),
    }

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2 * 2**30, 2 * 2**30))

    for number, (what, fault) in enumerate(faults.items()):
        with Site() as site:
            site.pages = {"/": page("Start", links=["/bad"]), "*": fault}
            site.pages["/robots.txt"] = Reply("Disallow: /none\n" * 320_000, type="text/plain")  # 5 MB
            b.webdelta("add", f"limit{number}", site.url)
            run = b.webdelta("snapshot", f"limit{number}", preexec_fn=cap)
            (unknown,) = json.loads(b.webdelta("diff", f"limit{number}", "--format", "json").out)["unknown"]
            b.report(f"{what} ({run.megabytes:.0f} MB)", run.seconds, "s", 45)
            print(f"  unknown: {unknown['reason']}")


with bench() as b:
    for part in (large_archive, redesign, long_diff, limits):
        part(b)
