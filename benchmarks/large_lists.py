"""What items cost: a table of 50,000 rows beside one of 5,000, and the PostgreSQL manual beside `--items none`."""

from statistics import median

from harness import bench

from tests.support.lists import table
from tests.support.site import write_mirror

ROUNDS = 7


def register(form, size, version):
    """In the second version, one row in a hundred has another price, one is gone and one is new."""
    rows = [[f"A{n}", f"Firm {n}", f"€{n % 90 + version * (n % 100 == 0)}"] for n in range(version, size + version)]
    if form == "html":
        return table(["Ref", "Name", "Price"], *rows)
    return "\n".join(["Ref,Name,Price", *map(",".join, rows)])


def two_snapshots(b, form, size):
    name, seconds = f"{form}{size}", 0
    b.webdelta("add", name, f"site.test/list.{form}", "--depth", 0)
    for version in (0, 1):
        mirror = write_mirror(b.folder / f"{name}-{version}", {f"/list.{form}": register(form, size, version)})
        seconds += b.webdelta("snapshot", name, "--from", mirror).seconds
    assert len(b.json("items", name, "--since", 1)["items"]) == size // 100 + 1
    return seconds


with bench() as b, b.nginx() as (url, serve):
    two_snapshots(b, "csv", 1000)
    for form in ("csv", "html"):
        small, large = (two_snapshots(b, form, size) for size in (5000, 50_000))
        b.report(f"{form}: 50,000 rows over 5,000: {large:.1f} s over {small:.1f} s", large / small, "times", 10)
    serve(b.site("postgresql", "15.18"))
    times = {"with": [], "without": []}
    for number in range(ROUNDS + 2):
        for kind in sorted(times, reverse=bool(number % 2)):
            b.webdelta("add", f"{kind}{number}", url, "--connections", 16, *["--items", "none"] * (kind == "without"))
            times[kind].append(b.webdelta("snapshot", f"{kind}{number}").seconds)
    ours, plain = (median(runs[2:]) for runs in times.values())
    count = len(b.json("items", "with0")["items"])
    b.report(f"PostgreSQL with its {count:,} items: {ours:.2f} s over {plain:.2f} s", ours / plain, "times", 1.1)
