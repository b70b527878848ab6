"""A web archive on loopback that answers as the documentation of the Wayback Machine's CDX server says."""

import hashlib
import json
import re
from base64 import b32encode
from datetime import datetime
from urllib.parse import parse_qsl, quote_plus

from tests.support.site import Reply, Site

PAGE = 4  # rows, so that every listing takes several requests


class Wayback(Site):
    def __init__(self):
        super().__init__()
        self.captures = {}
        self.fetched = []  # digests
        self.trouble = lambda request: None
        self.address = f"{self.url}/web"
        self.pages["*"] = lambda request: self.trouble(request) or self._answer(request.path)

    def capture(self, date, pages, origin="https://site.test"):
        for second, (path, found) in enumerate(pages.items()):
            reply = Reply("", found) if isinstance(found, int) else Reply(found) if isinstance(found, str) else found
            self.captures[f"{date.replace('-', '')}1200{second:02}", origin + path] = reply

    def _answer(self, path):
        if path.startswith("/cdx/search/cdx?"):
            return self._index(dict(parse_qsl(path.partition("?")[2])))
        asked = re.fullmatch(r"/web/(\d{14})id_/(.+)", path)
        if not asked or not (reply := self.captures.get(asked.groups())):
            return 404
        self.fetched.append(_digest(reply))
        date = datetime.strptime(asked[1], "%Y%m%d%H%M%S")
        headers = {"Memento-Datetime": f"{date:%a, %d %b %Y %H:%M:%S} GMT", "X-Archive-Orig-Server": "Origin"}
        headers["Location"] = (reply.headers and f"/web/{asked[1]}id_/{reply.headers['Location']}") or None
        return Reply(reply.body, reply.status, headers, reply.type)

    def _index(self, asked):
        rows, wanted = [], _key(asked["url"])
        for (stamp, url), reply in self.captures.items():
            fits = _key(url).startswith(wanted) if asked["matchType"] == "prefix" else _key(url) == wanted
            if fits and asked.get("from", "") <= stamp <= asked.get("to", "9"):
                rows.append([_key(url), stamp, url, "text/html", str(reply.status), _digest(reply), "1"])
        rows = [row for row in sorted(rows) if " ".join(row[:2]) > asked.get("resumeKey", "")]
        more = [[], [quote_plus(" ".join(rows[PAGE - 1][:2]))]] if len(rows) > PAGE else []
        names = ["urlkey", "timestamp", "original", "mimetype", "statuscode", "digest", "length"]
        return Reply(json.dumps([names, *rows[:PAGE], *more] if rows else []), type="application/json")


def _key(url):
    return re.sub(r"^(https?://)?(www\.)?|/$", "", url)


def _digest(reply):
    return b32encode(hashlib.sha1((reply.body or "").encode()).digest()).decode()
