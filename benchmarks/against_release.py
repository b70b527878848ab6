"""This code beside the last release, each with a Neo4j of its own, in turns."""

from functools import partial
from statistics import median

from harness import LAST_RELEASE, bench

from tests.support.site import page, write_mirror

ROUNDS = 3


def ratio(b, what, runs, **target):
    """`runs` has a pair of times for each round: this code's, and the release's."""
    ours, theirs = map(median, zip(*runs, strict=True))
    b.report(f"{what}: {ours:.2f} s over {theirs:.2f} s", ours / theirs, "times", **target)


def in_turns(both, number, *arguments):
    """The seconds of each. Which goes first changes with the round's number."""
    found = {command: command(*arguments).seconds for command in both[:: 1 if number % 2 else -1]}
    return [found[command] for command in both]


def postgresql(b, both, url, serve):
    times = {name: [] for name in ("first", "unchanged", "diff", "all changed")}
    edited = b.edited_site("postgresql", "15.20")
    for number in range(ROUNDS + 2):
        name, timed = f"pg{number}", partial(in_turns, both, number)
        timed("add", name, url, "--connections", 16)
        serve(b.site("postgresql", "15.18"))
        times["first"].append(timed("snapshot", name))
        times["unchanged"].append(timed("snapshot", name))
        serve(b.site("postgresql", "15.20"))
        timed("snapshot", name)
        times["diff"].append(timed("diff", name))
        serve(edited)
        times["all changed"].append(timed("snapshot", name))
    limits = {"first": 1.1, "unchanged": 1.1, "diff": 1.1, "all changed": 1.1}
    for what, runs in times.items():
        ratio(b, f"PostgreSQL, {what}", runs[2:], limit=limits[what])  # the first two warm the servers


def small_watch(b):
    """The median seconds of each command on a watch of one page."""
    times = {}
    for number in range(ROUNDS):
        b.webdelta("add", "small", "site.test")
        for day in range(3):
            mirror = write_mirror(b.folder / f"s{number}-{day}", {"/": page("A", day)})
            b.webdelta("snapshot", "small", "--from", mirror)
        for command in (
            ["snapshot", "small", "--undo"],
            ["backup", "small.backup", "--watch", "small"],
            ["check", "--watch", "small"],
            ["prune", "small", "--keep", 1],
            ["remove", "small"],
        ):
            name = command[0].replace("snapshot", "undo")
            times.setdefault(name, []).append(b.webdelta(*command).seconds)
    return {name: median(seconds) for name, seconds in times.items()}


def beside_openjdk(b, both, url, serve, alone):
    serve(b.site("openjdk", "17.0.19"))
    times = {"first": [], "unchanged": []}
    for number in range(ROUNDS):
        in_turns(both, number, "add", f"jdk{number}", url, "--connections", 16)
        for runs in times.values():
            runs.append(in_turns(both, number, "snapshot", f"jdk{number}"))
    for what, runs in times.items():
        ratio(b, f"OpenJDK, {what}", runs, limit=1.1)
    for name, seconds in small_watch(b).items():
        b.report(f"{name} of a small watch beside OpenJDK, over alone", seconds / alone[name], "times", 1.15)


def large_page(b):
    b.webdelta("add", "large", "site.test")
    for version in (0, 1):
        prices = (n + version * (n % 10_000 == 0) for n in range(100_000))
        rows = "".join(f"<p>Row {n} of the list, {'which is long, ' * 8}costs {p}" for n, p in enumerate(prices))
        b.webdelta("snapshot", "large", "--from", write_mirror(b.folder / f"l{version}", {"/": page("L", rows)}))
    runs = [[b.webdelta("show", "large", "/", "--format", form) for form in ("html", "text")] for _ in range(3)]
    assert runs[0][0].out.count("<ins>") == 10
    ratio(b, "show of a 15 MB page, HTML over text", [[run.seconds for run in pair] for pair in runs], limit=2)


with bench() as b, b.nginx() as (url, serve):
    released = partial(b.webdelta, env=b.release(LAST_RELEASE))
    try:
        released("demo")
        alone = small_watch(b)
        postgresql(b, [b.webdelta, released], url, serve)
        beside_openjdk(b, [b.webdelta, released], url, serve, alone)
        large_page(b)
    finally:
        released("db", "stop")
