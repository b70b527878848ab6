"""Files written by the real urlwatch and changedetection.io, under the same edits here and there; and 1,000 jobs."""

import json
import os
import re

from harness import bench, free_port

from webdelta import Tracker

PAGE, DATA, FEED = "npm-ping.html", "stock.json", "rates.xml"
FILES = {
    DATA: json.dumps({"items": [{"name": "Kettle", "price": 30, "seen": 5}], "updated": "Monday"}),
    FEED: "<rates><note>Daily</note><rate><value>1.08</value></rate></rates>",
}
EDITS = [
    (PAGE, "<title>npm-ping", "<title>npm-pong"),
    (PAGE, "@11.6.2", "@11.6.3"),
    (PAGE, "Ping npm registry", "Ping the npm registry"),
    (PAGE, "Ping the configured or given", "Ping the chosen or given"),
    (PAGE, "PONG 255ms", "PONG 310ms"),
    (PAGE, "Type: URL", "Type: Address"),
    (PAGE, ">npm doctor<", ">npm nurse<"),
    (PAGE, "npm-doctor.html", "npm-nurse.html"),
    (PAGE, "Edit this page on GitHub", "Improve this page"),
    (DATA, '"price": 30', '"price": 24'),
    (DATA, '"seen": 5', '"seen": 6'),
    (DATA, "Monday", "Tuesday"),
    (FEED, "1.08", "1.11"),
    (FEED, "Daily", "Weekly"),
]
TEXT = "html2text"
# One job to a row: its file, urlwatch's filters, and changedetection.io's settings for about the same.
JOBS = [
    (PAGE, [{"css": "#_content"}, TEXT], {"include_filters": ["#_content"]}),
    (PAGE, [{"css": "pre"}], {"include_filters": ["pre"]}),
    (PAGE, [{"css": "h1, footer"}, TEXT], {"include_filters": ["h1", "footer"]}),
    (PAGE, [{"element-by-id": "_content"}], {"include_filters": ["#_content > ul"]}),
    (PAGE, [{"element-by-class": "description"}, TEXT], {"include_filters": [".description"]}),
    (PAGE, [{"element-by-tag": "ul"}, TEXT, "sort"], {"include_filters": ["ul"], "sort_text_alphabetically": True}),
    (PAGE, [{"xpath": "//div[@id='_content']/p"}, TEXT], {"include_filters": ["//div[@id='_content']/p"]}),
    (PAGE, [{"xpath": "//a/@href"}], {"include_filters": ["xpath1://span[@class='version']"]}),
    (
        PAGE,
        [{"css": {"selector": "body", "exclude": "pre, .version"}}, TEXT],
        {"subtractive_selectors": ["pre", ".version"]},
    ),
    (
        PAGE,
        [{"xpath": {"path": "//section", "exclude": "//li"}}, TEXT],
        {"include_filters": ["section"], "subtractive_selectors": ["li"]},
    ),
    (
        PAGE,
        [{"css": "#content"}, {"css": "li"}, TEXT, "strip"],
        {"include_filters": ["xpath://li"], "trim_text_whitespace": True},
    ),
    (PAGE, [TEXT, {"grep": "Type:"}], {"extract_lines_containing": ["type:"]}),
    (PAGE, [TEXT, {"grepi": "PONG|@11"}], {"ignore_text": ["pong", "/@\\d+/"]}),
    (
        PAGE,
        [{"css": "body"}, TEXT, {"re.sub": r"\d+ms"}],
        {"include_filters": ["#_content"], "ignore_text": ["/\\d+ms/"]},
    ),
    (PAGE, [TEXT, {"re.findall": r"\d+ms"}], {"extract_text": ["/\\d+ms/"]}),
    (PAGE, f"css:footer,{TEXT}", {"subtractive_selectors": ["#content"]}),
    (DATA, [{"jq": ".items[].price"}], {"include_filters": ["json:$.items[*].price"]}),
    (DATA, [{"jq": ".updated"}], {"include_filters": ["jq:.updated"]}),
    (DATA, ["format-json", {"grepi": "seen"}], {"ignore_text": ["seen"]}),
    (FEED, [{"xpath": {"path": "//value", "method": "xml"}}], {"include_filters": ["//value"]}),
]
SAVE_JOBS = """
import json, sys
from urlwatch.jobs import JobBase
from urlwatch.storage import UrlsYaml
UrlsYaml("urls.yaml").save([JobBase.unserialize(job) for job in json.load(open("jobs.json"))])
"""
SAVE_WATCHES = """
import json, os
from changedetectionio.blueprint.backups import create_backup
from changedetectionio.store import ChangeDetectionStore
os.mkdir("store")
store = ChangeDetectionStore(os.path.abspath("store"), include_default_watches=False)
for url, extras in json.load(open("watches.json")):
    store.add_watch(url, "Manuals", extras)
create_backup(store.datastore_path, store.data["watching"], store.data["settings"]["application"]["tags"])
os._exit(0)
"""
ON_LOOPBACK = {"DISABLE_VERSION_CHECK": "yes", "ALLOW_IANA_RESTRICTED_ADDRESSES": "true"}


def urlwatch(b):
    programs = b.peers("urlwatch", "urlwatch", "jq", "cssselect")
    out = b.timed(programs / "urlwatch", "--urls", "urls.yaml", "--config", "urlwatch.yaml", "--cache", "cache.db").out
    assert "ERROR" not in out, out
    return set(re.findall(r"CHANGED: (u\d+)", out))


def changedetection(b, counts={}):  # noqa: B006 (what the last call saw)
    program = b.peers("changedetection", "changedetection.io") / "changedetection.io"
    b.timed(
        program,
        "-d",
        b.folder / "store",
        "-h",
        "127.0.0.1",
        "-p",
        free_port(),
        "-b",
        "-r",
        "all",
        env=os.environ | ON_LOOPBACK,
    )
    files = (b.folder / "store").glob("*/watch.json")
    now = {json.loads(file.read_text())["title"]: file.with_name("history.txt").read_text() for file in files}
    changed = {name for name in now if now[name] != counts.get(name)}
    counts.update(now)
    return changed


def same_edits(b, url, serve):
    (site := b.folder / "site").mkdir()
    for name, text in (FILES | {PAGE: (b.site("npm", "11.6.2") / "commands" / PAGE).read_text()}).items():
        (site / name).write_text(text)
    serve(site)
    jobs = [{"name": f"u{n}", "url": f"{url}{file}#{n}", "filter": chain} for n, (file, chain, _) in enumerate(JOBS)]
    (b.folder / "jobs.json").write_text(json.dumps(jobs))
    b.timed(b.peers("urlwatch", "urlwatch", "jq", "cssselect") / "python", "-c", SAVE_JOBS)
    watches = [(url + file, {"title": f"c{n}", **given}) for n, (file, _, given) in enumerate(JOBS)]
    (b.folder / "watches.json").write_text(json.dumps(watches))
    b.timed(
        b.peers("changedetection", "changedetection.io") / "python", "-c", SAVE_WATCHES, env=os.environ | ON_LOOPBACK
    )
    with Tracker() as tracker:
        steps = tracker.import_file(b.folder / "urls.yaml") + tracker.import_file(next(b.folder.glob("store/*.zip")))
        b.report(
            "jobs imported whole", sum(one.action == "add" and not one.notes for one in steps), "", least=2 * len(JOBS)
        )
        titles, alarms, differing = {one.name: one.title for one in tracker.status() if one.title}, 0, 0
        for file, old, new in [(PAGE, "", ""), *EDITS]:
            text = (site / file).read_text()
            assert old in text, old
            (site / file).write_text(text.replace(old, new))
            theirs = urlwatch(b) | changedetection(b)
            ours = {title for name, title in titles.items() if tracker.snapshot(name, refetch=True).modified}
            if old and ours != theirs:
                print(f"  {new!r}: only there {sorted(theirs - ours)}, only here {sorted(ours - theirs)}")
            alarms, differing = alarms + len(theirs) * bool(old), differing + len(ours ^ theirs) * bool(old)
    b.report(
        f"of {len(titles) * len(EDITS)} pairs of a job and an edit, with {alarms} alarms: differ", differing, "", 1
    )


def a_thousand(b):
    job = "name: Page {0}\nurl: https://site{0}.test/\nheaders: {{X-Key: k{0}}}\nfilter: [css: '#p{0}', html2text]\n"
    (b.folder / "many.yaml").write_text("---\n".join(map(job.format, range(1000))))
    run = b.webdelta("import", "many.yaml")
    assert "1,000 added" in run.out
    b.report("1,000 jobs imported", run.seconds, "s", 20)
    b.webdelta("list", "--format", "yaml", "--output", "all.yaml")
    run = b.webdelta("apply", "all.yaml")
    assert run.out.endswith("already there.\n") and "edit" not in run.out, run.out[-500:]
    b.report("  and applied again from their YAML", run.seconds, "s")


with bench() as b, b.nginx() as (url, serve):
    same_edits(b, url, serve)
    a_thousand(b)
