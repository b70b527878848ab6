import gzip
import os
import shutil
import threading
from io import BytesIO

import pytest
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from tests.support.site import page, write_mirror


def capture(day, text=None):
    file = BytesIO()
    writer = WARCWriter(file)
    http = StatusAndHeaders("200 OK", [("Content-Type", "text/html")], protocol="HTTP/1.1")
    body, date = BytesIO(page("Home", text or f"Day {day}").encode()), {"WARC-Date": f"2020-01-{day:02}T08:00:00Z"}
    writer.write_record(
        writer.create_warc_record("https://site.test/", "response", body, http_headers=http, warc_headers_dict=date)
    )
    return file.getvalue()


@pytest.fixture
def days(tracker, name):
    return lambda: [snapshot.taken_at.day for snapshot in tracker.log(name)]


@pytest.mark.long
def test_a_source_is_imported_once_in_order_of_capture(tracker, name, tmp_path, cli, hook, days):
    tracker.add(name, "site.test", source=tmp_path, settle=0.1, notify=hook.destination)
    (tmp_path / "a.warc.gz").write_bytes(capture(5))
    (tmp_path / "b.WARC").write_bytes(gzip.decompress(capture(2)))
    (tmp_path / "damaged.warc.gz").write_bytes(capture(3)[:-30])
    (tmp_path / "c.warc.gz.part").write_bytes(capture(9))
    (tmp_path / "crawl.log").write_text("Not a capture.")
    write_mirror(tmp_path / "site-2020-01-04", {"/": page("Home", "Mirrored")})
    status, _, err = cli("run", "--once")
    assert (status, days()) == (0, [2, 4, 5])
    assert "damaged.warc.gz is damaged at offset" in err
    assert sorted(hook.titles()) == ["1 modified", "1 modified", "refused a file"]

    shutil.copy(tmp_path / "a.warc.gz", tmp_path / "copy.warc.gz")
    (tmp_path / "backdated.warc.gz").write_bytes(capture(1))
    (tmp_path / "later.warc.gz").write_bytes(capture(6))
    status, _, err = cli("run", "--once")
    assert (status, days()) == (0, [2, 4, 5, 6])
    assert "dates only go forward" in err
    assert "damaged" not in err
    assert hook.titles() == ["refused a file", "1 modified"]
    assert tracker.status(name)[0].trouble == "Refused: backdated.warc.gz, damaged.warc.gz."

    (tmp_path / "backdated.warc.gz").unlink()
    (tmp_path / "damaged.warc.gz").write_bytes(capture(7))
    assert [cli("run", "--once")[0] for _ in range(2)] == [0, 0]
    assert (days(), tracker.status(name)[0].trouble, hook.titles()) == ([2, 4, 5, 6, 7], None, ["1 modified"])


def test_a_growing_file_holds_back_only_later_captures(tracker, name, tmp_path, days):
    tracker.add(name, "site.test", source=tmp_path)
    for day in (1, 2, 3):
        (tmp_path / f"{day}.warc.gz").write_bytes(capture(day))
    done = threading.Event()

    def grow():
        while not done.wait(0.05):
            with (tmp_path / "2.warc.gz").open("ab") as file:
                file.write(capture(2))

    (growing := threading.Thread(target=grow)).start()
    try:
        outcomes = [one.outcome for one in tracker.each(name)]
    finally:
        done.set()
        growing.join()
    assert outcomes == ["imported", "waiting", "waiting"]
    assert [one.outcome for one in tracker.each(name)] == ["skipped", "imported", "imported"]
    assert days() == [1, 2, 3]


def test_each_by_hand(tracker, name, tmp_path, cli, days):
    tracker.add(name, "site.test/docs/", settle=0)
    folders = []
    for day, folder in enumerate(("v9", "v10", "v11"), 1):
        folders.append(root := write_mirror(tmp_path, {"/": page("Docs", folder * (day < 3))}, folder) / folder)
        for path in (root, *root.iterdir()):
            os.utime(path, (0, 86400 * (day - 1) + 1))
    base = ("--base-url", "site.test/docs/")
    assert cli("snapshot", name, "--from", folders[0], *base, "--at", "1970-01-01")[0] == 0
    status, out, _ = cli("snapshot", name, "--each", "--from", *reversed(folders), *base)
    assert (status, days()) == (0, [1, 2, 3])
    assert "Skipped 1 imported before" in out

    (tmp_path / "bad.warc").write_text("No archive")
    status, _, err = cli("snapshot", name, "--each", "--from", tmp_path / "bad.warc", *folders, *base)
    assert (status, days()) == (2, [1, 2, 3])
    assert "not a WARC" in err
    tracker.undo(name)
    assert cli("snapshot", name, "--each", "--from", *folders, *base)[0] == 0
    assert days() == [1, 2, 3]
    assert "use --from" in cli("snapshot", name, "--each")[2]


def test_a_source_that_is_gone_is_trouble(tracker, name, tmp_path, cli):
    (source := tmp_path / "source").mkdir()
    tracker.add(name, "site.test", source=source)
    source.rmdir()
    assert cli("run", "--once")[0] == 2
    assert "Cannot read the source" in tracker.status(name)[0].trouble
