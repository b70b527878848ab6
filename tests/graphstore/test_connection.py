"""A real server behind a relay that closes connections, as hosted ones do."""

import os
import select
import signal
import socket
import subprocess
import threading
from contextlib import closing, suppress

import neo4j
import pytest

from graphstore.database import Address, Database
from graphstore.errors import DatabaseError
from graphstore.lease import Lease
from webdelta.worker.child import Outcome

BEGIN = b"\xb1\x11"
COMMIT = b"\x00\x02\xb0\x12\x00\x00"


class Relay:
    def __init__(self, uri):
        host, _, port = uri.removeprefix("bolt://").partition(":")
        self._target = host, int(port)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.uri = f"bolt://127.0.0.1:{self._listener.getsockname()[1]}"
        self.cut_after = self.stall_after = None
        self.stalled = threading.Event()
        self._clients = []
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        for client in self._clients:
            with suppress(OSError):
                client.shutdown(socket.SHUT_RDWR)

    def close(self):
        self.cut()
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                self._clients.append(client := self._listener.accept()[0])
                threading.Thread(target=self._pass_on, args=[client], daemon=True).start()

    def _pass_on(self, client):
        with suppress(OSError), client, socket.create_connection(self._target) as server:
            while data := (source := select.select([client, server], [], [])[0][0]).recv(2**16):
                (server if source is client else client).sendall(data)
                if source is client and self.cut_after and self.cut_after in data:
                    self.cut_after = None
                    server.recv(2**16)
                    return
                if source is client and self.stall_after and self.stall_after in data:
                    self.stall_after = None
                    client.sendall(server.recv(2**16)[:3])
                    self.stalled.set()
                    while client.recv(2**16):
                        pass
                    return


@pytest.fixture
def relay(server):
    with closing(Relay(server[0])) as relay:
        yield relay


@pytest.fixture
def db(server, relay):
    with closing(Database(Address(relay.uri, "neo4j", server[1]))) as db:
        yield db


def test_a_connection_that_the_server_has_closed_is_replaced(db, relay):
    db.verify()
    relay.cut()
    db.verify()
    # The driver sees by itself that an idle one is closed, but not one that closes as it is used.
    relay.cut_after = BEGIN
    assert [row[0] for row in db.stream("RETURN 1")] == [1]
    relay.cut_after = BEGIN
    with db.untrusted(30, None) as tx:
        assert tx.run("RETURN 2").value() == [2]


def test_a_batch_whose_commit_is_not_confirmed_is_written_once(db, relay, watch, cypher):
    watch.edit()
    with Lease(db, watch.name).held() as lease:
        relay.cut_after = COMMIT
        lease.write(lambda run: run("MATCH (w:Watch {name: $watch}) SET w.mark = coalesce(w.mark, 0) + 1"))
    assert relay.cut_after is None
    assert cypher("MATCH (w:Watch {name: $name}) RETURN w.mark", name=watch.name) == [(1,)]


@pytest.mark.parametrize("module", ["webdelta", "webdelta.worker.child"])
def test_an_interrupt_in_a_commit_does_not_wait_for_the_rest_of_its_answer(server, relay, watch, spawn, module):
    watch.edit()
    arguments, status = {
        "webdelta": (["pause", watch.name], 2),
        "webdelta.worker.child": ([watch.order(once=True, only_notices=True)], Outcome.STOPPED),
    }[module]
    relay.stall_after = COMMIT
    environment = os.environ | {"NEO4J_URI": relay.uri, "NEO4J_PASSWORD": server[1]}
    process = spawn(*arguments, module=module, interruptible=True, stdin=subprocess.PIPE, env=environment)
    assert relay.stalled.wait(60)
    process.send_signal(signal.SIGINT)
    assert process.wait(30) == status
    assert "Traceback" not in process.stdout.read() + process.stderr.read()


def test_a_pool_that_times_out_is_asked_again_and_then_named(server, monkeypatch):
    driver, small = neo4j.GraphDatabase.driver, {"max_connection_pool_size": 1, "connection_acquisition_timeout": 0.4}
    monkeypatch.setattr(neo4j.GraphDatabase, "driver", lambda uri, **options: driver(uri, **options | small))
    with closing(Database(Address(server[0], "neo4j", server[1]))) as db:
        holding = db.stream("UNWIND [1, 2] AS n RETURN n")
        next(holding)
        with pytest.raises(DatabaseError, match="gave no connection in time"):
            db.read("RETURN 1")
        threading.Timer(0.5, holding.close).start()
        assert db.read("RETURN 1")[0][0] == 1


def test_an_error_gives_the_words_of_the_server_or_the_driver(db):
    with pytest.raises(DatabaseError, match="/ by zero"):
        db.read("RETURN 1 / 0")
    with pytest.raises(DatabaseError, match="out of scope") as failure, db.untrusted(30, None) as tx:
        result = tx.run("RETURN 1")
        tx.rollback()
        result.single()
    assert "50N42" not in str(failure.value)
