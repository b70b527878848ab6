"""`backfill` against a real pywb and git, under kills, and beside a plain import; and WACZ files in other tools."""

import os
import random
import subprocess
import sys
import tarfile
import time
from contextlib import contextmanager

import requests
from harness import SHARED, bench, free_port
from warcio.archiveiterator import ArchiveIterator
from warcio.warcwriter import WARCWriter

VERSIONS = {"10.9.2": "2024-12-04", "11.6.1": "2025-09-24", "11.6.2": "2025-10-08"}
START = "commands/npm.html"


def changes(b, name):
    found = b.json("changes", name)["changes"]
    return [
        [one.get(key) for key in ("snapshot", "url", "change", "moved_to", "excerpt", "significance")] for one in found
    ]


def crawled(b, url, version):
    """By wget, and then dated as the release was."""
    b.timed("wget", "-qr", "-l", "inf", "--delete-after", "--warc-file", f"raw-{version}", url + START, ok=(0, 8))
    path = b.folder / f"{version}.warc.gz"
    with (b.folder / f"raw-{version}.warc.gz").open("rb") as raw, path.open("wb") as dated:
        for record in ArchiveIterator(raw):
            record.rec_headers["WARC-Date"] = VERSIONS[version] + record.rec_headers["WARC-Date"][10:]
            WARCWriter(dated).write_record(record)
    return path


def committed(b):
    repository = b.folder / "repository"
    subprocess.run(["git", "init", "-q", repository], check=True)
    for version, date in VERSIONS.items():
        who = {
            f"GIT_{role}_{part}": value
            for role in ("AUTHOR", "COMMITTER")
            for part, value in {"NAME": "ci", "EMAIL": "ci@example.com", "DATE": f"{date}T12:00Z"}.items()
        }
        for command in (["add", "-A"], ["commit", "-qm", version], ["tag", f"v{version}"]):
            subprocess.run(
                ["git", "--git-dir", repository / ".git", *command],
                cwd=b.site("npm", version),
                env=os.environ | who,
                check=True,
            )
    return repository


@contextmanager
def pywb(b, name, *files):
    programs, port = b.peers("pywb", "pywb", "setuptools<81"), free_port()
    b.timed(programs / "wb-manager", "init", name)
    b.timed(programs / "wb-manager", "add", *["--unpack-wacz"] * (files[0].suffix == ".wacz"), name, *files)
    with b.serving(port, programs / "wayback", "-b", "127.0.0.1", "-p", port, cwd=b.folder):
        yield f"http://127.0.0.1:{port}/{name}"


def npm(b, url, serve):
    warcs = []
    for version in VERSIONS:
        serve(b.site("npm", version))
        warcs.append(crawled(b, url, version))
    sources = {"git": [committed(b), "--base-url", url], "files": warcs}
    with pywb(b, "npm", *warcs) as collection:
        sources["pywb"] = [collection]
        for live in (False, True):
            b.webdelta("add", plain := f"plain{live:d}", url + START, "--whole-site")
            b.webdelta("snapshot", plain, "--each", "--from", *warcs)
            if live:
                b.webdelta("snapshot", plain)
            for source, given in sources.items():
                b.webdelta("add", name := f"{source}{live:d}", url + START, "--whole-site")
                if live:
                    b.webdelta("snapshot", name)
                print(" ", b.webdelta("backfill", name, "--from", *given).err.splitlines()[0])
                wanted = changes(b, plain)
                what = f"{source}{', after a live snapshot' * live}: the {len(wanted)} changes of a plain import"
                b.report(what, changes(b, name) == wanted, "", least=1)
    killed(b, url, warcs)


def killed(b, url, warcs):
    """Half of the kills come in the last part of the run, while the histories change places."""
    b.webdelta("add", "killed", url + START, "--whole-site")
    b.webdelta("snapshot", "killed", "--from", warcs[1])
    b.webdelta("snapshot", "killed")
    b.webdelta("backup", "before.backup", "--watch", "killed")
    asked, rng, whole, ends = ("backfill", "killed", "--from", *warcs), random.Random(17), 0, []
    old, seconds, new = changes(b, "killed"), b.webdelta(*asked).seconds, changes(b, "killed")
    while len(ends) < 10:
        b.webdelta("restore", "before.backup", "--replace")
        with subprocess.Popen([sys.executable, "-m", "webdelta", *asked], stdout=-3, stderr=-3) as process:
            time.sleep(seconds * rng.uniform(0.6 if len(ends) % 2 else 0.15, 1))
            if process.poll() is not None:
                seconds *= 0.9
                continue
            process.kill()
        b.webdelta("check")
        ends.append([old, new].index(changes(b, "killed")))
        b.webdelta(*asked)
        b.webdelta("check")
        whole += changes(b, "killed") == new
    b.report(f"kills after which it checks and completes ({sum(ends)} left the new history)", whole, "", least=10)


def exported(b, url):
    change = next(one for one in b.json("changes", "plain1")["changes"] if one["change"] == "modified")
    page = change["url"].removeprefix(url)
    for name, asked in {"change": ["--change", change["id"]], "period": ["--since", "2024"]}.items():
        b.webdelta("export", "plain1", "--output", file := b.folder / f"{name}.wacz", *asked)
        validated = b.timed(b.peers("wacz", "wacz", "setuptools<81") / "wacz", "validate", "-f", file)
        b.report(f"WACZ of a {name}: py-wacz validates it", "succeeded" in validated.out, "", least=1)
        with pywb(b, name, file) as collection:
            replayed = 0
            for version, date in list(VERSIONS.items())[:2]:
                answer = requests.get(f"{collection}/{date.replace('-', '')}id_/{change['url']}")
                replayed += answer.content == (b.site("npm", version) / page).read_bytes()
        b.report("  versions that pywb replays, byte for byte", replayed, "", least=2)


def dating(b):
    with tarfile.open(SHARED / "real-pages" / "dating.tar.xz") as archive:
        archive.extractall(b.folder, filter="data")
    folders, runs = sorted((b.folder / "dating").iterdir()), {}
    for name, command in {"imported": ("snapshot", "--each"), "filled": ("backfill",)}.items():
        b.webdelta("add", name, SHARED / "real-pages" / "dating.txt", "--depth", 0)
        runs[name] = b.webdelta(command[0], name, *command[1:], "--from", *folders).seconds
    b.report(f"{len(folders)} captures: the same changes", changes(b, "imported") == changes(b, "filled"), "", least=1)
    b.report(
        f"  backfill ({runs['filled']:.0f} s) over import ({runs['imported']:.0f} s)",
        runs["filled"] / runs["imported"],
        "times",
        1.5,
    )


with bench() as b, b.nginx() as (url, serve):
    npm(b, url, serve)
    exported(b, url)
    dating(b)
