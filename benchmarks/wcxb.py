"""The pages of WCXB, in ../shared/page-edits. A third of their sites is set aside: nothing is tuned on it."""

import hashlib
import json
import tarfile
from pathlib import Path
from urllib.parse import urlsplit

from crawler.content.extracted import content_of
from crawler.content.page import ContentRules, Page
from crawler.records import Response
from crawler.urls import Urls

ARCHIVE = Path(__file__).resolve().parents[2] / "shared" / "page-edits" / "wcxb.tar.xz"
URLS = Urls()


def read(url, body):
    return content_of(Page(url, Response(url, 200, body, "text/html"), URLS, ContentRules(), with_regions=True))


def pages(aside):
    """Each page's entry in edits.json, with its `site` and its `body`."""
    with tarfile.open(ARCHIVE, "r|xz") as archive:
        files = {member.name: archive.extractfile(member).read() for member in archive if member.isfile()}
    for id, about in json.loads(files["edits.json"]).items():
        url = about["url"] or "https://site.example/"
        site = urlsplit(url).hostname.removeprefix("www.")
        if (hashlib.sha256(site.encode()).digest()[0] % 3 == 0) == aside:
            yield about | {"url": url, "site": site, "body": files[f"pages/{id}.html"]}


def edited(body, edit):
    return body[: edit["at"]] + edit["new"].encode() + body[edit["at"] + len(edit["old"].encode()) :]
