"""The space that a first snapshot of each real site takes, transaction logs aside."""

from harness import bench, size_of

SITES = {("postgresql", "15.18"): 100, ("openjdk", "17.0.19"): 130}

with bench() as b, b.nginx() as (url, serve):
    for (project, version), limit in SITES.items():
        before = b.stored()
        serve(site := b.site(project, version))
        b.webdelta("add", project, url, "--connections", 16)
        run = b.webdelta("snapshot", project)
        b.report(
            f"{project}, which has {size_of(site) / 1e6:.0f} MB of files", (b.stored() - before) / 1e6, "MB", limit
        )
        b.report(f"  memory of the snapshot ({run.work})", run.megabytes, "MB", 500)
