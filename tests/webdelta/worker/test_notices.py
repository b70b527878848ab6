import json
import logging
import time
from datetime import UTC, datetime, timedelta

import pytest
from apprise import URLBase

from graphstore.records import Notice
from tests.support.inbox import Hook, Mailbox, eventually
from tests.support.site import page
from tests.support.watching import Watching
from webdelta import WebdeltaError
from webdelta.notices.messages import message
from webdelta.progress import no_progress
from webdelta.watch.schedule import Timetable
from webdelta.worker.due import DueList
from webdelta.worker.watch_run import open_run


@pytest.fixture
def shop(site):
    def stock(kettle="20", toaster="30", home="Welcome"):
        site.pages["/"] = page("Shop", home, ["/goods/"])
        site.pages["/goods/"] = page("Goods", "", ["/goods/kettle", "/goods/toaster"])
        for name, price in (("kettle", kettle), ("toaster", toaster)):
            site.pages[f"/goods/{name}"] = page(name.title(), f'Only <b class="price">{price}</b> today')

    stock()
    return stock


def later(watch, **ahead):
    """What a worker does with the watch at some time to come."""
    tracker, now = watch.tracker, datetime.now(UTC) + timedelta(**ahead)
    with open_run(tracker._db, watch.name, tracker.server.home, no_progress, lambda: now) as mine:
        return mine.scheduled(once=False)


def test_a_notice_names_the_page_with_an_excerpt_and_its_route(watch, shop, hook, site):
    watch.start(notify=hook.destination)
    watch.run()
    assert hook.told() == []
    shop(kettle="18")
    watch.run()
    (notice,) = hook.told()
    assert notice["title"] == f"{watch.name}: 1 modified"
    assert notice["message"].splitlines()[:4] == [
        "Kettle: modified (content)",
        f"{site.url}/goods/kettle",
        "Only [-20-] {+18+} today",
        "Route: / > /goods/ > /goods/kettle",
    ]
    watch.run()
    assert hook.told() == []


def test_of_two_destinations_the_failing_one_is_retried_and_the_other_told_once(watch, shop, hook):
    with Hook() as failing, Mailbox() as mailbox:
        failing.status = 500
        watch.start(notify=[failing.destination, hook.destination, mailbox.destination])
        for price in ("18", "17"):
            shop(kettle=price)
            watch.run()
        told = hook.told()
        assert len(told) == len(mailbox.mails) == 2
        (status,) = watch.tracker.status(watch.name)
        assert status.notices == 2
        assert "500" in status.trouble

        failing.status = 200
        later(watch, seconds=20)
        assert failing.received == []
        later(watch, minutes=5)
        assert failing.told() == told
        assert failing.turned_down == [told[0]] * 2
        assert (hook.told(), len(mailbox.mails)) == ([], 2)
        assert watch.tracker.status(watch.name)[0].trouble is None


def test_mail_can_be_text_and_can_carry_the_report(watch, shop, site):
    with Mailbox() as mailbox:
        watch.start(notify=f"{mailbox.destination}&format=text", attach_report=True)
        site.pages["/goods/kettle"] = page(
            "<b>Ké\x1b[31m</b>\r\nBcc: x@site.test", "&lt;script&gt;alert(1)&lt;/script&gt;"
        )
        watch.run()
    (mail,) = mailbox.mails
    assert (mail["Subject"], mail["Bcc"]) == (f"{watch.name}: 1 modified", None)
    assert mail.get_body(("html",)) is None
    text = mail.get_body(("plain",)).get_content()
    assert text.startswith("<b>Ké")
    assert "\x1b" not in text
    (report,) = mail.iter_attachments()
    assert report.get_payload(decode=True).decode() == watch.delta.report()


def test_filters_by_variable_and_by_value(watch, shop, hook):
    query = 'p[".price"] EXISTS\na<-{1,2}>p\nVALUE price = NUMBER p[".price"]'
    watch.start(query=query, notify=hook.destination, report="p")
    shop(home="Hello")
    assert watch.run() == {"/": "modified content"}
    assert hook.told() == []

    watch.edit(query=query, notify=hook.destination, notify_where="price FELL BY MORE THAN 10%")
    shop(kettle="19", toaster="33")
    watch.run()
    assert hook.told() == []
    shop(kettle="15", toaster="32")
    watch.run()
    (notice,) = hook.told()
    assert "price 19 → 15" in notice["message"]
    assert "toaster" not in notice["message"]


def test_what_is_particular_leads_and_a_site_wide_edit_is_told_once(watch, site, hook):
    for version in (1, 2):
        site.pages["/"] = page("Docs", f"Version 1.{version}", [f"/{n}" for n in range(12)])
        site.pages |= {f"/{n}": page(f"Page {n}", f"Version 1.{version}") for n in range(12)}
        site.pages["/9"] += "<p>This product is safe.</p>" + "<p>Recalled</p>" * (version - 1)
        watch.run() if version == 2 else watch.start(notify=hook.destination)
    first, second, _ = hook.told()[0]["message"].replace("\r", "").split("\n\n")
    assert first.startswith("Page 9")
    assert "{+Recalled+}" in first
    assert second.startswith("On 13 pages")


@pytest.mark.parametrize("room", [140, 500, 2000])
def test_a_message_fits_its_channel_and_says_what_it_left_out(room):
    notice = Notice("shop-2-0a0a0a0a", "changes", "shop: 300 modified", ["é" * 80] * 100, 200, 2)
    title, body = message("shop", [notice], room)
    assert room / 2 < len((title + body).encode()) <= room
    assert f"… and {300 - body.count(chr(10) * 2)} more." in body
    assert body.endswith("Notice shop-2-0a0a0a0a")


def test_a_chat_gets_what_fits_and_no_mention(watch, site, hook):
    for text in ("old", "new"):
        site.pages["/"] = page("Home", "", [f"/{n}" for n in range(60)])
        site.pages |= {f"/{n}": page(f"@channel {n}", f"{text}{'abcdefghij'[n % 10] * n}") for n in range(60)}
        watch.run() if text == "new" else watch.start(notify=f"mmost://{hook.host}/token")
    (notice,) = hook.told()
    assert 3000 < len(notice["text"]) <= 4000
    assert "@channel" not in notice["text"]
    assert "more." in notice["text"]


def test_a_digest_gathers_snapshots_into_one_message(watch, shop, hook):
    watch.start(notify=hook.destination, digest=f"daily {datetime.now(UTC) + timedelta(hours=2):%H:%M} UTC")
    for change in ({"kettle": "18"}, {"kettle": "18", "toaster": "25"}):
        shop(**change)
        watch.run()
    later(watch, hours=1)
    assert hook.told() == []
    for _ in range(2):
        later(watch, hours=3)
    (notice,) = hook.told()
    assert notice["title"].endswith("changes in 2 snapshots")
    assert all(part in notice["message"] for part in ("Snapshot 2: Kettle", "Snapshot 3: Toaster"))


def test_the_digests_of_many_watches_are_one_message(watch, shop, hook, site):
    settings = {"notify": hook.destination, "digest": f"daily {datetime.now(UTC) + timedelta(hours=2):%H:%M} UTC"}
    watches = [watch, *(Watching(watch.tracker, f"w-{n}", site) for n in range(2))]
    for one in watches:
        one.start(**settings)
    shop(kettle="18")
    for one in watches:
        one.run()
    hook.status = 500
    later(watch, hours=3)
    hook.status = 200
    for one in reversed(watches):
        later(one, hours=4)
    (notice,) = hook.told()
    assert (notice["title"], notice["watches"]) == ("Changes in 3 watches", ["w", "w-0", "w-1"])
    assert [change["watch"] for change in notice["changes"]] == notice["watches"]
    assert [status.notices for one in watches for status in watch.tracker.status(one.name)] == [0, 0, 0]


def test_a_flapping_page_goes_quiet_until_it_says_something_new(watch, shop, hook):
    watch.start(notify=hook.destination, quiet_flapping=True)
    told = []
    for price in ("18", "20", "18", "20", "18", "12"):
        shop(kettle=price)
        assert watch.run() == {"/goods/kettle": "modified content"}
        told.append(["flips" in notice["message"] for notice in hook.told()])
    assert told == [[False], [False], [True], [], [], [False]]


def test_one_notice_when_it_breaks_and_one_when_it_recovers(watch, shop, hook, site, cli):
    watch.start(notify=hook.destination, every="1 day")
    site.pages["/"] = 500
    assert cli("snapshot", watch.name)[0] == 2
    assert [later(watch, minutes=minutes) for minutes in (2, 3, 5)] == [False, True, False]
    assert hook.titles() == ["cannot be checked"]
    assert f"Trouble with {watch.name}: No snapshot was made" in cli("list")[1]
    shop()
    assert later(watch, minutes=10)
    assert hook.titles() == ["works again"]
    assert f"Trouble with {watch.name}" not in cli("list")[1]


def test_taking_a_snapshot_back_or_dropping_the_destination_drops_its_notice(watch, shop, hook, caplog):
    hook.status = 503
    watch.start(notify=hook.destination)
    shop(kettle="18")
    watch.run()
    watch.tracker.undo(watch.name)
    assert watch.tracker.status(watch.name)[0].notices == 0
    watch.run()
    watch.edit(notify=hook.destination, depth=4)
    watch.run()
    assert watch.tracker.status(watch.name)[0].notices == 1
    watch.edit()
    watch.run()
    assert watch.tracker.status(watch.name)[0].notices == 0
    assert "notices are dropped" in caplog.text


def test_a_fault_in_wording_costs_neither_the_snapshot_nor_the_notice(watch, shop, hook, monkeypatch, faults):
    with Mailbox() as mailbox:
        watch.start(notify=[hook.destination, mailbox.destination], attach_report=True)
        for worded in ("notices.content.why", "worker.delivery.report_file"):
            monkeypatch.setattr(f"webdelta.{worded}", lambda *_: [][0])
        shop(kettle="18")
        assert watch.run() == {"/goods/kettle": "modified content"}
    (notice,), (mail,) = hook.told(), mailbox.mails
    assert notice["title"] == mail["Subject"] == f"{watch.name}: 1 modified"
    assert "could not be put into words" in notice["message"]
    assert list(mail.iter_attachments()) == []
    assert "IndexError" in faults.pop()


def test_a_fault_in_wording_a_hint_does_not_cost_the_snapshot(watch, site, faults):
    def broken(record):
        if "other hosts" in record.msg:
            raise IndexError
        return True

    site.pages["/"] = page("Home", "", ["http://elsewhere.test/"])
    log = logging.getLogger("webdelta")
    log.setLevel(logging.INFO)
    log.addFilter(broken)
    try:
        assert watch.start(query="a<-{0,1}>p").number == 1
    finally:
        log.removeFilter(broken)
    assert "IndexError" in faults.pop()


def test_a_destination_that_is_changed_during_the_crawl_gets_its_notice(watch, shop, hook, site):
    with Hook() as old:
        watch.start(notify=old.destination, keep=1)
        site.pages["/goods/kettle"] = lambda request: (watch.edit(notify=hook.destination), page("Sold out"))[1]
        watch.tracker.snapshot(watch.name)
    assert (old.told(), hook.titles()) == ([], ["1 modified"])
    assert len(watch.tracker.log(watch.name)) == 2


def test_a_notice_does_not_wait_because_another_worker_lacked_its_secret(watch, shop, hook, monkeypatch):
    monkeypatch.setenv("HOOK", hook.destination)
    watch.start(notify="env:HOOK")
    monkeypatch.delenv("HOOK")
    shop(kettle="18")
    watch.run()
    monkeypatch.setenv("HOOK", hook.destination)
    later(watch)
    assert hook.titles() == ["1 modified"]


def test_a_test_notice_and_no_secret_in_the_graph_or_the_output(watch, hook, cli, cypher, site, monkeypatch):
    monkeypatch.setenv("HOOK", f"json://user:hunter22@{hook.host}/other")
    typed = f"{hook.url}/hunter22?key=hunter22"
    outputs = [
        cli("add", watch.name, site.url, "--notify", typed, "--notify", "env:HOOK"),
        cli("test-notice", watch.name),
    ]
    assert [status for status, _, _ in outputs] == [0, 0]
    assert hook.titles() == ["test", "test"]
    assert hook.asked() == ["/hunter22?key=hunter22", "/other"]
    hook.status = 401
    outputs += [cli("test-notice", watch.name), cli("snapshot", watch.name), cli("list", "--format", "json")]
    site.pages["/"] = 500
    outputs.append(cli("snapshot", watch.name))
    assert outputs[2][0] == 2
    graph = repr(cypher("MATCH (n {watch: $watch}) RETURN properties(n)", watch=watch.name))
    assert "error=401" in graph
    assert "hunter22" not in graph + repr(outputs)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"notify": "pigeon://hunter22"}, "this pigeon:// destination is unknown"),
        ({"notify": "reader@site.test"}, "mailtos://"),
        ({"query": 'notify EQUALS "json://user:hunter22@127.0.0.1/"'}, "secret does not belong"),
        ({"notify_where": "rent FELL"}, "rent"),
        ({"digest": "1 day"}, "time of day"),
        ({"every": "sometimes"}, "not a schedule"),
        ({"keep": "0"}, "number of snapshots"),
        ({"source": "no/such/folder"}, "no folder"),
        ({"query": 'source EQUALS "relative"'}, "full path"),
    ],
)
def test_bad_settings_are_refused_when_they_are_added(watch, settings, cause):
    with pytest.raises(WebdeltaError, match=cause) as refusal:
        watch.edit(**settings)
    assert "hunter22" not in str(refusal.value)
    assert watch.name not in [one.name for one in watch.tracker.watches()]


def queued(watch):
    (status,) = watch.tracker.status(watch.name)
    return status.notices, status.trouble


def test_a_slow_receiver_gets_each_notice_once(watch, shop, hook, monkeypatch):
    """It takes longer than Apprise would wait by itself, which is shortened here from 4 s."""
    monkeypatch.setattr(URLBase, "socket_read_timeout", 0.05)
    arrived = []
    hook.judge = lambda body: (arrived.append(json.loads(body)["changes"][0]["snapshot"]), time.sleep(0.2), 200)[2]
    watch.start(notify=hook.destination)
    for price in ("18", "17"):
        shop(kettle=price)
        watch.run()
    assert arrived == [2, 3]
    assert queued(watch) == (0, None)


def test_a_notice_that_got_no_answer_is_not_repeated_and_holds_up_nothing(watch, shop, hook):
    arrived = []
    hook.judge = lambda body: (arrived.append(json.loads(body)["changes"][0]["snapshot"]), hook.closed.wait(), 200)[2]
    watch.start(notify=f"{hook.destination}?rto=0.2")
    for price in ("18", "17"):
        shop(kettle=price)
        watch.run()
    later(watch, days=1)
    assert eventually(lambda: len(arrived) > 1 and sorted(arrived)) == [2, 3]
    assert "did not confirm" in queued(watch)[1]


@pytest.fixture
def long_change(watch, site):
    def change(**settings):
        for word in ("старая", "новая"):
            site.pages["/"] = page("Home", "", [f"/{n}" for n in range(12)])
            site.pages |= {f"/{n}": page(f"Page {n}", f"Цена {word}{'абвгдежзиклм'[n] * 30}") for n in range(12)}
            watch.run() if word == "новая" else watch.start(**settings)

    return change


def test_a_long_notice_that_is_refused_goes_out_shorter(watch, long_change, hook):
    hook.judge = lambda body: 413 if len(body) > 3000 else 200
    with Hook() as strict, Hook() as crashing, Mailbox(largest=5000) as mailbox:
        strict.judge = lambda body: 400 if b"Page" in body else 200
        crashing.judge = lambda body: 500 if len(body) > 3000 else 200
        everyone = [hook.destination, strict.destination, crashing.destination, mailbox.destination]
        long_change(notify=everyone, attach_report=True)
        (short,), (bare,), (mail,) = hook.told(), strict.told(), mailbox.mails
        for minutes in (1, 3):
            later(watch, minutes=minutes)
        assert crashing.told() == [short]
    assert short["title"] == bare["title"] == mail["Subject"] == f"{watch.name}: 12 modified"
    assert (short["changes"], short["more_changes"]) == ([], 12)
    assert "новая" in short["message"]
    assert bare["message"].startswith("The full notice could not be sent.")
    assert queued(watch) == (0, None)


def test_nothing_waits_on_a_refusal_and_what_is_given_up_is_told(watch, shop, hook):
    with Hook() as working:
        hook.judge = lambda body: 400 if f"{watch.name}-2-".encode() in body else 200
        watch.start(notify=[hook.destination, working.destination])
        shop(kettle="18")
        watch.run()
        later(watch, days=1)
        assert len(hook.turned_down) == 3
        assert "400" in queued(watch)[1]
        assert working.titles() == ["1 modified", "a notice could not be sent"]
        shop(kettle="17")
        watch.run()
        assert hook.titles() == ["1 modified", "a notice was given up"]
        assert sorted(working.titles()) == ["1 modified", "a notice was given up", "notices are sent again"]
    assert queued(watch) == (0, None)


def test_what_was_refused_goes_out_once_a_test_shows_that_its_destination_works(watch, shop, hook):
    hook.status = 400
    watch.start(notify=hook.destination)
    shop(kettle="18")
    watch.run()
    hook.status = 200
    later(watch, days=1)
    watch.tracker.test_notice(watch.name)
    later(watch)
    assert hook.titles() == ["test", "1 modified"]


def test_the_destinations_that_work_hear_once_of_one_that_does_not(watch, shop, hook):
    with Hook() as failing:
        failing.status = 503
        watch.start(notify=[failing.destination, hook.destination])
        shop(kettle="18")
        watch.run()
        for hours in (1, 2, 3):
            later(watch, hours=hours)
        _, warning = hook.told()
        assert (warning["type"], "503" in warning["message"]) == ("warning", True)
        assert failing.host not in warning["message"]
        failing.status = 200
        later(watch, hours=4)
        assert (failing.titles(), hook.titles()) == (["1 modified"], ["notices are sent again"])


@pytest.mark.parametrize("steps", ["at once", "the old one out first", "the new one in first"])
def test_queued_notices_go_to_a_corrected_address(watch, shop, hook, steps):
    with Hook() as mistyped, Hook() as other:
        mistyped.status = 404
        watch.start(notify=[mistyped.destination, other.destination])
        shop(kettle="18")
        watch.run()
        if steps == "the old one out first":
            watch.tracker.edit(watch.name, unset="notify", notify=other.destination)
        elif steps == "the new one in first":
            watch.tracker.edit(watch.name, notify=hook.destination)
        later(watch)
        watch.tracker.edit(watch.name, unset="notify", notify=[hook.destination, other.destination])
        waiting = queued(watch)
        later(watch)
        assert hook.titles() == other.titles() == ["1 modified"]
    assert (waiting, queued(watch)) == ((1, None), (0, None))


def block(cypher, watch, ready):
    """Leave the queue as a release did that kept no stamps and no list of destinations, under a wrong clock."""
    cypher(
        "MATCH (n:Notice {watch: $watch}) REMOVE n.stamp, n.addressed "
        "SET n.attempts = 5000, n.error = 'Refused', n.due_at = datetime() + duration({days: 400}), "
        "n.ready_at = n.ready_at + duration({days: $ready})",
        watch=watch.name,
        ready=ready,
    )


@pytest.mark.parametrize("ready", [0, 400])
def test_a_queue_that_was_left_blocked_drains(watch, shop, hook, cypher, ready):
    hook.status = 503
    watch.start(notify=hook.destination)
    for price in ("18", "17"):
        shop(kettle=price)
        watch.run()
    block(cypher, watch, ready)
    hook.judge = lambda body: 413 if b"[-20-]" in body else 200
    later(watch)
    assert [notice["id"].split("-")[1] for notice in hook.told()] == ["2", "3"]
    assert queued(watch) == (0, None)


@pytest.mark.parametrize("how", ["over the watch that another machine has served", "after its removal"])
def test_a_restore_does_not_send_a_delivered_notice_again(watch, shop, hook, tmp_path, monkeypatch, how):
    tracker, file = watch.tracker, tmp_path / "backup"
    with Hook() as down:
        monkeypatch.setenv("HOOK", hook.destination)
        monkeypatch.setenv("DOWN", down.destination)
        hook.status = down.status = 503
        watch.start(notify=["env:HOOK", "env:DOWN"])
        shop(kettle="18")
        watch.run()
        tracker.backup(file, watch.name)
        hook.status = 200
        later(watch, minutes=1)
        assert hook.titles() == ["1 modified"]
        if how == "after its removal":
            tracker.remove(watch.name)
        else:
            (tracker.server.home / "delivered").unlink(missing_ok=True)
        tracker.restore(file, replace=True)
        down.status = 200
        later(watch, minutes=2)
        assert (hook.titles(), down.titles()) == ([], ["1 modified"])
    assert tracker.check(watch.name) == []


def test_the_scheduler_finds_a_notice_that_a_wrong_clock_has_put_off(watch, shop, hook, cypher):
    hook.status = 503
    watch.start(notify=hook.destination)
    shop(kettle="18")
    watch.run()
    block(cypher, watch, 400)
    agenda, now = DueList(), datetime.now(UTC)
    agenda.refresh(watch.tracker._db, now, ())
    (state,) = [state for state in agenda.pressing(now) if state.name == watch.name]
    assert Timetable(state).notices_due(now, once=False)
    assert Timetable(state).notices_due(now, once=True)


def test_a_worker_that_lacks_the_key_of_an_address_leaves_the_watch_to_others(watch):
    watch.edit("/?api_key=env:NOT_SET_HERE", every="daily")
    assert watch.tracker.run(once=True) == [watch.name]
    (status,) = watch.tracker.status(watch.name)
    assert (status.failures, "waits for another worker" in status.trouble) == (0, True)
