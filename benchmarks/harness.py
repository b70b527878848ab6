"""What the benchmarks share: a data folder with its own Neo4j, nginx on loopback, and timed commands."""

import io
import json
import operator
import os
import re
import shutil
import socket
import subprocess
import sys
import tarfile
import tempfile
import threading
import time
import venv
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import psutil

from graphstore.server.local import LocalServer

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"
SITES = SHARED / "sites"
RELEASES = FIRST_RELEASE, LAST_RELEASE = "da654b2", "7bf118b"
PEERS = Path(__file__).resolve().parent / ".peers"
TIMEOUT = 7200  # seconds, after which a command is killed


@dataclass
class Run:
    seconds: float
    megabytes: float  # the peak resident size of the command with its reader processes
    out: str
    err: str
    cpu: float  # seconds, in the command and its reader processes
    server_cpu: float  # seconds, in Neo4j meanwhile

    @property
    def work(self):
        return f"CPU {self.cpu:.1f} s, and {self.server_cpu:.1f} s in Neo4j"


def size_of(path):
    return sum(file.stat().st_size for file in (path, *path.rglob("*")) if file.is_file())


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def days_later(days, jobs=16):
    """The command for `run --once` on a clock that is ahead, so that all watches are due."""
    code = f"""
import datetime as d, sys, threading
from webdelta import Server
from webdelta.worker.scheduler import Worker
clock = lambda: d.datetime.now(d.UTC) + d.timedelta({days})
sys.exit(bool(Worker(Server(), {jobs}, threading.Event(), clock).run(True)))
"""
    return [sys.executable, "-c", code]


class Bench:
    def __init__(self, folder):
        self.folder = folder
        for name in [name for name in os.environ if name.startswith(("NEO4J_", "PYTHONDONTWRITE"))]:
            del os.environ[name]
        os.environ["WEBDELTA_HOME"] = str(folder / "home")
        os.environ["no_proxy"] = "127.0.0.1"
        self.missed = 0

    def timed(self, *command, ok=(0,), **options):
        with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
            before, began, peak = self._cpu(), time.perf_counter(), 0
            process = psutil.Popen(list(map(str, command)), stdout=out, stderr=err, cwd=self.folder, **options)
            waiting = threading.Thread(target=process.wait)
            waiting.start()
            while waiting.is_alive():
                with suppress(psutil.Error):
                    peak = max(peak, sum(p.memory_info().rss for p in (process, *process.children())))
                if time.perf_counter() - began > TIMEOUT:
                    process.kill()
                waiting.join(0.25)
            seconds, status = time.perf_counter() - began, process.returncode
            out.seek(0), err.seek(0)
            if status not in ok:
                raise SystemExit(f"{command} failed:\n{err.read()}")
            return Run(seconds, peak / 1e6, out.read(), err.read(), *map(operator.sub, self._cpu(), before))

    def release(self, commit):
        """The environment in which a command is that release's, from this repository's history, in its own folder."""
        code = self.folder / commit
        if not code.exists():
            packed = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True, check=True).stdout
            with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
                archive.extractall(code, filter="data")
        return os.environ | {"PYTHONPATH": str(code), "WEBDELTA_HOME": str(self.folder / f"home-{commit}")}

    def released(self, *arguments, home=None, commit=FIRST_RELEASE, **options):
        """Run a command of a release, in this code's data folder unless `home` names another."""
        own = {"WEBDELTA_HOME": str(home or self.folder / "home")}
        return self.webdelta(*arguments, env=self.release(commit) | own, **options)

    def neo4j(self, home=None):
        """The server's process, if it runs."""
        return LocalServer(home or self.folder / "home").process

    def _cpu(self):
        spent, server = os.times(), self.neo4j()
        return spent.children_user + spent.children_system, sum(server.cpu_times()[:2]) if server else 0

    def webdelta(self, *arguments, **options):
        return self.timed(sys.executable, "-m", "webdelta", *arguments, **options)

    def report(self, what, measured, unit, limit=None, least=None):
        missed = bool((limit and measured >= limit) or (least and measured < least))
        verdict = f"under {limit:g}" if limit else f"at least {least:g}" if least else ""
        self.missed += missed
        print(f"{what:<66}{measured:9.2f} {unit:<6}{verdict}{'  MISSED' * missed}", flush=True)

    def requests(self):
        """(status, path) of what nginx has answered since the last call."""
        log = self.folder / "access.log"
        lines = log.read_text().splitlines()
        log.write_text("")
        return [(int(line[:3]), re.sub(r"/index.html$", "/", line[4:])) for line in lines]

    def stored(self):
        """The bytes that the database's files hold once it has stopped, transaction logs aside."""
        self.webdelta("db", "stop")
        size = size_of(self.folder / "home" / "neo4j" / "data" / "databases" / "neo4j")
        self.webdelta("db", "start")
        return size

    def peers(self, name="scrapy", *packages):
        """The folder of programs of an environment that has these packages, or else the peers and matplotlib."""
        programs = PEERS / name / "bin"
        if not programs.exists():
            venv.create(programs.parent, with_pip=True)
            wanted = packages or ("scrapy", "urlwatch", "matplotlib")
            subprocess.run([programs / "pip", "install", "-q", *wanted], check=True)
        return programs

    def json(self, *arguments):
        return json.loads(self.webdelta(*arguments, "--format", "json").out)

    @contextmanager
    def serving(self, port, *command, **options):
        """Run a server until it is no longer needed."""
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(list(map(str, command)), **quiet, **options) as process:
            try:
                while process.poll() is None:
                    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                        break
                    time.sleep(0.2)
                yield process
            finally:
                process.terminate()

    @contextmanager
    def slowed(self, url, seconds, addresses=()):
        """Gives the URL of a relay that holds back every request."""
        port = free_port()
        relay = [ROOT / "benchmarks" / "latency.py", port, urlsplit(url).port, seconds, *addresses, "127.0.0.1"]
        with self.serving(port, sys.executable, *relay):
            yield f"http://127.0.0.1:{port}/"

    def site(self, project, version):
        if not (self.folder / version).exists():
            with tarfile.open(SITES / f"{project}-{version}.tar.xz") as archive:
                archive.extractall(self.folder, filter="data")
        return self.folder / version

    def edited_site(self, project, version):
        """A copy with a new sentence, of its own, on every page."""
        (edited := self.folder / f"{version}-edited").mkdir()
        for number, file in enumerate(self.site(project, version).glob("*.html")):
            (edited / file.name).write_bytes(file.read_bytes().replace(b"</p>", b" Revised %d.</p>" % number, 1))
        return edited

    @contextmanager
    def nginx(self, addresses=("127.0.0.1",)):
        """Gives the URL, and a function that sets the folder to serve."""
        program = shutil.which("nginx") or sys.exit("This benchmark needs nginx on PATH.")
        port = free_port()
        root, conf = self.folder / "served", self.folder / "nginx.conf"
        temporary = "".join(f"{kind}_temp_path .;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        listening = "".join(f"listen {one}:{port};" for one in addresses)
        conf.write_text(
            f"daemon off; master_process off; pid nginx.pid; worker_rlimit_nofile 8192;"
            f"events {{ worker_connections 4096; }} http {{ {temporary}"
            "log_format paths '$status $uri'; access_log access.log paths; keepalive_requests 1000000;"
            f"types {{ text/html html; application/json json; text/xml xml; }}"
            f"server {{ {listening} root {root}; }} }}"
        )

        def serve(folder):
            root.unlink(missing_ok=True)
            root.symlink_to(folder)

        with subprocess.Popen([program, "-p", self.folder, "-e", "nginx.log", "-c", conf]) as process:
            try:
                time.sleep(0.5)
                yield f"http://127.0.0.1:{port}/", serve
            finally:
                process.terminate()


@contextmanager
def bench(demo=True):
    """The database is running, and has run the demo, before anything is timed. Without that, there is none yet."""
    with tempfile.TemporaryDirectory() as folder:
        one = Bench(Path(folder))
        try:
            if demo:
                one.webdelta("demo")
            yield one
        finally:
            one.webdelta("db", "stop")
    sys.exit(bool(one.missed))
