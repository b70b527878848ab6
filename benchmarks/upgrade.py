"""Upgrade a store that each release has written, and kill the migration at 10 seeded moments on the way."""

import json
import os
import random
import subprocess
import sys
import time
from functools import partial

from harness import RELEASES, bench

KILLS = 10
WATCHES = 12  # of the PostgreSQL manual, so that the migration outlasts the kills


def answer(command, *arguments):
    return json.loads(command(*arguments, "--format", "json").out)


def upgrade(commit):
    environment, rng = b.release(commit), random.Random(commit)
    ours = os.environ | {"WEBDELTA_HOME": environment["WEBDELTA_HOME"]}
    released, upgraded = partial(b.webdelta, env=environment), partial(b.webdelta, env=ours)
    try:
        for number in range(WATCHES):
            released("add", f"pg{number}", url, "--connections", 16)
            for version in ("15.18", "15.20") if number < 2 else ("15.20",):
                serve(b.site("postgresql", version))
                released("snapshot", f"pg{number}")
        before = answer(released, "changes", "pg0")["changes"]
        killed = 0
        for _ in range(KILLS):
            with subprocess.Popen([sys.executable, "-m", "webdelta", "list"], env=ours, stderr=subprocess.PIPE) as one:
                began = b"Upgrading" in one.stderr.readline()
                time.sleep(rng.uniform(0, 0.6))
                killed += began and one.poll() is None
                one.kill()
        upgraded("check")
        after = answer(upgraded, "changes", "pg0")["changes"]
        assert before and all(old.items() <= new.items() for old, new in zip(before, after, strict=True))
        assert all(change["excerpt"] for change in after if change["change"] == "modified")
        assert "Upgrade webdelta" in released("list", ok=(2,)).err
        for name in ("pg0", f"pg{WATCHES - 1}"):
            taken = answer(upgraded, "snapshot", name)
            assert (taken["added"], taken["removed"], taken["modified"]) == (0, 0, 0)
        upgraded("check")
        b.report(f"{commit}: kills, after which the data is whole and no page has changed", killed, "", least=KILLS)
    finally:
        upgraded("db", "stop")


with bench(demo=False) as b, b.nginx() as (url, serve):
    for release in RELEASES:
        upgrade(release)
