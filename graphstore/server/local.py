"""Start, find and stop the server of one data folder."""

import json
import logging
import os
import secrets
import subprocess
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import psutil

from graphstore.database import PANIC
from graphstore.errors import DatabaseError, NotStartedError
from graphstore.files import put_in_place
from graphstore.processes import find_process, process_stamp, start_detached
from graphstore.server import classes, config
from graphstore.server.java import find_java
from webdelta_errors import Diagnostic
from webdelta_errors.remedies import RunCommand

log = logging.getLogger("webdelta")

USERNAME = "neo4j"
START_SECONDS = 300
STOP_SECONDS = 120


@dataclass(frozen=True)
class _State:
    process: str = ""
    bolt: int = 0
    http: int = 0
    ready: bool = False


class LocalServer:
    """The Neo4j process of one data folder."""

    def __init__(self, home: Path) -> None:
        self.folder = home.absolute() / "neo4j"
        self.data = self.folder / "data"
        self.password_file = self.folder / "password"
        self._state_file = self.folder / "server.json"
        self.console = self.folder / "console.log"
        self._debug_log = self.folder / "logs" / "debug.log"

    @property
    def process(self) -> psutil.Process | None:
        return find_process(self._state().process)

    @property
    def running(self) -> bool:
        return self._state().ready and self.process is not None

    @property
    def panicked(self) -> bool:
        """Whether it runs, but its database has failed for good."""
        return self.running and PANIC in self.console.read_text("utf-8", "replace")

    @property
    def bolt_uri(self) -> str | None:
        return f"bolt://127.0.0.1:{port}" if (port := self._state().bolt) else None

    @property
    def browser_url(self) -> str | None:
        return config.browser_url(port) if (port := self._state().http) else None

    def password(self) -> str:
        try:
            return self.password_file.read_text("utf-8").strip()
        except FileNotFoundError:
            raise DatabaseError(
                f"{self.password_file} is missing. Write the local server's password back into it."
            ) from None

    def start(self, progress: Callable[[str, int, int | None], None]) -> None:
        """Start the server unless it runs. It outlives this process."""
        if self.running:
            return
        with self._lock():
            # A command that was interrupted may have left a server that is still starting.
            order = None
            if self.process is None:
                order = classes.take_order(self.folder)  # of a server that ended by itself, as in a shutdown
                self._launch(progress)
            if not self._state().ready:
                self._wait_until_ready(progress)
                log.info(
                    Diagnostic(
                        "Neo4j started, and stays running for the next command.", RunCommand("end it", ("db", "stop"))
                    )
                )
            classes.start_archiving(order)

    def stop(self) -> bool:
        """Stop the server; say whether it was running."""
        with self._lock():
            was_running = self._end(self._state().process)
            classes.start_archiving(classes.take_order(self.folder))
            return was_running

    def _end(self, stamp: str) -> bool:
        process = find_process(stamp)
        if process is None:
            return False
        with suppress(psutil.NoSuchProcess):
            process.terminate()
        deadline = time.monotonic() + STOP_SECONDS
        while find_process(stamp):
            if time.monotonic() > deadline:
                raise DatabaseError(f"Neo4j (process {process.pid}) has not stopped. See {self.console}.")
            time.sleep(0.05)
        return True

    def _launch(self, progress: Callable[[str, int, int | None], None]) -> None:
        from graphstore.server import jars  # slow to import, and a running server needs none of it

        java = find_java()
        last = self._state()
        paths = jars.fetch(jars.pinned(), progress)
        progress("Starting Neo4j", 0, None)
        bolt, http = config.choose_ports(last.bolt, last.http)
        # Browser is served from the class path only if `web` exists.
        for name in ("conf", "web"):
            (self.folder / name).mkdir(exist_ok=True)
        (self.folder / "conf" / "neo4j.conf").write_text(config.neo4j_conf(bolt, http), "utf-8")
        files = config.browser_files()
        paths = [jars.extended(path, files) if path.name.startswith("neo4j-browser") else path for path in paths]
        # The class path is longer than a Windows command line may be.
        class_path = json.dumps(os.pathsep.join(map(str, paths)), ensure_ascii=False)
        (self.folder / classes.CLASS_PATH).write_text(f"-cp {class_path}", "locale")
        command = [java, *config.jvm_options(), f"@{classes.CLASS_PATH}"]
        if not (self.data / "databases").exists():
            self._set_password(command)
        command += classes.options(java, paths, jars.cache_folder(), self.folder)
        command += ["org.neo4j.server.CommunityEntryPoint", "--console-mode"]
        command += [f"--home-dir={self.folder}", f"--config-dir={self.folder / 'conf'}"]
        with suppress(FileNotFoundError):
            self._debug_log.replace(self._debug_log.with_name("debug.previous.log"))
        with self.console.open("wb") as console:
            server = start_detached(command, self.folder, console)
        self._save(_State(process_stamp(server.pid), bolt, http))

    def _set_password(self, java: list[str]) -> None:
        with open(self.password_file, "w", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.write(secrets.token_hex(16))
        # `@password` names the file, which keeps the password out of the process list.
        done = subprocess.run(
            [*java, "-XX:TieredStopAtLevel=1", "org.neo4j.cli.AdminTool", "dbms", "set-initial-password", "@password"],
            cwd=self.folder,
            env={**os.environ, "NEO4J_HOME": str(self.folder), "NEO4J_CONF": str(self.folder / "conf")},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
        )
        if done.returncode:
            raise DatabaseError(f"Neo4j could not be set up in {self.folder}: {_cause(done.stdout)}")

    def _wait_until_ready(self, progress: Callable[[str, int, int | None], None]) -> None:
        # Bolt opens before the web server, which can still fail, so wait for the server's own word.
        state = self._state()
        deadline = time.monotonic() + START_SECONDS
        while " Started." not in (output := self.console.read_text("utf-8", "replace")):
            if find_process(state.process) is None:
                raise NotStartedError(f"Neo4j stopped while starting: {_cause(output)} See {self.console}.")
            if time.monotonic() > deadline:
                raise DatabaseError(f"Neo4j has not started in {START_SECONDS} s. See {self.console}.")
            progress("Starting Neo4j", 0, None)
            time.sleep(0.03)
        # The server starts even if its database does not.
        details = self._debug_log.read_text("utf-8", "replace")
        if "Failed to start DatabaseId" in details:
            self._end(state.process)
            raise NotStartedError(f"Neo4j cannot open its database: {_cause(details)}\nSee {self._debug_log}.")
        set_aside = self.folder.glob("data/databases/*/corrupted-*/*.zip")
        if any(file.stat().st_mtime >= self._state_file.stat().st_mtime for file in set_aside):
            log.warning(
                Diagnostic(
                    "Neo4j set aside the damaged end of its log, as after a full disk.",
                    RunCommand("see whether anything was lost", ("check",)),
                )
            )
        self._save(replace(state, ready=True))

    def _lock(self) -> AbstractContextManager[object]:
        from filelock import FileLock  # slow to import, and a running server needs no lock

        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return FileLock(self.folder / "server.lock")

    def _state(self) -> _State:
        try:
            return _State(**json.loads(self._state_file.read_bytes()))
        except (FileNotFoundError, ValueError):  # a power cut can leave it empty
            return _State()

    def _save(self, state: _State) -> None:
        draft = self._state_file.with_suffix(".new")
        draft.write_text(json.dumps(asdict(state)), "utf-8")
        put_in_place(draft, self._state_file)


def _cause(output: str) -> str:
    """The most telling line of a Java program's output."""
    lines = [line.strip() for line in output.splitlines() if line.strip() and not line[0].isspace()]
    causes = [line for line in lines if line.startswith("Caused by") or " ERROR " in line]
    return (causes or lines or ["it printed nothing."])[-1]
