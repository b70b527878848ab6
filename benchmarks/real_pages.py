"""Import the labelled terms and privacy pages with no rule, as a user would, and score what is called major."""

import json
import tarfile
from collections import Counter

from harness import SHARED, bench

PAGES = SHARED / "real-pages"

with bench() as b:
    total, major = Counter(), Counter()
    for name in ("dating", "demo"):
        with tarfile.open(PAGES / f"{name}.tar.xz") as archive:
            archive.extractall(b.folder, filter="data")
        b.webdelta("add", name, PAGES / f"{name}.txt", "--depth", 0)
        b.webdelta("snapshot", name, "--each", "--from", *sorted((b.folder / name).iterdir()))
        changes = json.loads(b.webdelta("changes", name, "--significance", "major", "--format", "json").out)["changes"]
        called = {(change["url"], change["taken_at"][:10]): change["excerpt"] for change in changes}
        for url, labels in json.loads((PAGES / f"{name}.json").read_text()).items():
            for date, label in labels.items():
                total[label] += 1
                major[label] += (url, date) in called
                if label == ("quiet" if (url, date) in called else "real"):
                    print(f"  {label}: {url} {date} {called.get((url, date), '')}")
    b.report(f"real changes called major, of {total['real']}", major["real"], "", least=total["real"])
    b.report(f"quiet captures called major, of {total['quiet']:,}", major["quiet"], "", limit=18)
