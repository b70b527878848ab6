"""`gate` on two releases of the PostgreSQL manual, beside one first snapshot."""

from statistics import median

from harness import bench

with bench() as b, b.nginx() as (url, serve):
    old, new = (b.site("postgresql", version) for version in ("15.18", "15.20"))
    serve(old)
    runs = []
    for turn in range(5):
        b.webdelta("add", f"pg{turn}", url, "--connections", 16)
        runs.append((b.webdelta("gate", old, new, ok=(0, 1)), b.webdelta("snapshot", f"pg{turn}")))
    gate, first = (median(run.seconds for run in found) for found in zip(*runs[2:], strict=True))  # two warm Neo4j
    print(runs[-1][0].out)
    b.report(f"gate ({gate:.1f} s) over a first snapshot ({first:.1f} s)", gate / first, "times", 3)
