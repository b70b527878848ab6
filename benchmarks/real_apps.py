"""A real DokuWiki and a real WordPress: what a crawl asks of them, and what it reports. See ../shared/APPS.md."""

import json
import re
import sys
from http.cookiejar import MozillaCookieJar

import requests
from harness import SHARED, bench

sys.path.insert(0, str(SHARED))
from apps import PASSWORD, TOPICS, USER, DokuWiki, WordPress


def changes(one, name, app):
    one.webdelta("snapshot", name)
    pages = json.loads(one.webdelta("diff", name, "--format", "json").out)["pages"]
    return {page["url"].removeprefix(app.origin): page for page in pages}


def came_or_went(pages):
    return sum(page["change"] != "modified" for page in pages.values())


def major(pages):
    return {path for path, page in pages.items() if page["significance"] == "major"}


def sign_in(wiki, file):
    visitor = requests.Session()
    visitor.cookies = MozillaCookieJar(file)
    visitor.post(f"{wiki.origin}/doku.php", {"do": "login", "id": "start", "u": USER, "p": PASSWORD})
    visitor.cookies.save(ignore_discard=True)
    return visitor


def as_a_visitor(one, name, app):
    one.webdelta("add", name, app.origin + "/")
    before = len(app.requests())
    one.webdelta("snapshot", name)
    one.report(
        f"{name}: requests at default settings", len(app.requests()) - before, "", 31 if name == "wiki" else None
    )
    table = one.webdelta("table", name, "--format", "json").out.lower()
    one.report(
        f"{name}: articles watched", sum(topic.lower() in table for topic in TOPICS), "", least=11 + (name == "wiki")
    )
    quiet = changes(one, name, app)
    one.report(f"{name}: pages added or removed, with no edit", came_or_went(quiet), "", 1)
    one.report(f"{name}: major changes with no edit, of {len(quiet)}", len(major(quiet)), "", 1)
    edited, found = app.edit(), changes(one, name, app)
    wrong = [path for path, change in edited.items() if found.get(path, {}).get("change") != change]
    one.report(f"{name}: edits that are missed or misnamed", len(wrong), "", 1)
    astray = major(found) ^ edited.keys()
    one.report(f"{name}: major and not edited, or the reverse, of {len(found)}", len(astray), "", 1)
    marks = ("{+not+}", "{+41+}", "{+2+}")  # of the edits that the scripts make
    excerpts = [found[path]["excerpt"] for path, change in edited.items() if change == "modified"]
    unshown = [excerpt for excerpt in excerpts if not any(mark in excerpt for mark in marks)]
    one.report(f"{name}: excerpts that do not show their edit", len(unshown), "", 1)
    print(one.webdelta("diff", name).out)


def as_a_member(one, wiki, name):
    visitor = sign_in(wiki, one.folder / "cookies.txt")
    texts = {file: file.read_bytes() for file in (wiki.data / "pages").iterdir()}
    one.webdelta("add", name, wiki.origin + "/", "--cookies", one.folder / "cookies.txt")
    for _ in range(3):
        one.webdelta("snapshot", name)
    way_out = re.search(r'href="([^"]*do=logout[^"]*)', visitor.get(wiki.origin).text)
    one.report(f"{name}: sessions alive after three snapshots", bool(way_out), "", least=1)
    one.report(f"{name}: pages locked", len(list((wiki.data / "locks").glob("*.lock"))), "", 1)
    one.report(f"{name}: pages edited", sum(file.read_bytes() != text for file, text in texts.items()), "", 1)
    visitor.get(wiki.origin + way_out[1].replace("&amp;", "&"))
    # DokuWiki's cookie holds the password, and signs in again by itself until that changes.
    users = wiki.conf / "users.auth.php"
    known = users.read_text()
    users.write_text(known.replace(f"{USER}:$", f"{USER}:x$"))
    one.webdelta("snapshot", name, ok=(0, 2))
    users.write_text(known)
    log = json.loads(one.webdelta("log", name, "--format", "json").out)["snapshots"]
    one.report(f"{name}: pages removed once the session has ended", sum(s["removed"] for s in log), "", 1)
    one.report(f"{name}: told to sign in again", "Sign in again" in one.webdelta("list").out, "", least=1)


def across_the_upgrade(one, wiki):
    one.released("add", "upgraded", wiki.origin + "/")
    one.released("snapshot", "upgraded")
    one.report("upgraded: pages added or removed", came_or_went(changes(one, "upgraded", wiki)), "", 1)


with bench(demo=False) as one:
    with DokuWiki() as wiki:
        across_the_upgrade(one, wiki)
        as_a_member(one, wiki, "member")
        wiki.open_to_visitors(False)
        as_a_member(one, wiki, "closed")
        wiki.open_to_visitors(True)
        as_a_visitor(one, "wiki", wiki)
    with WordPress() as blog:
        as_a_visitor(one, "blog", blog)
