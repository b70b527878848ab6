import gc
import json
import logging
import os
import re
import signal
import ssl
import subprocess
import sys
import tarfile
from pathlib import Path

import neo4j
import pytest
import trustme
from hypothesis import HealthCheck, settings
from playwright.sync_api import expect, sync_playwright

from crawler.browser.renderer import chromium_path
from graphstore.server.local import LocalServer
from tests.support import tokens
from tests.support.inbox import Hook
from tests.support.model import ScriptedModel
from tests.support.site import Site
from tests.support.watching import Watching
from webdelta import Server, Tracker
from webdelta.cli import main
from webdelta.faults import FAULT

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
expect.set_options(timeout=30_000)

# The tests never touch a database, a data folder or a proxy that the environment names.
for variable in list(os.environ):
    if variable.startswith(("NEO4J_", "WEBDELTA_MODEL")) or variable in (
        "WEBDELTA_HOME",
        "WEBDELTA_BOLT_PORT",
        "WEBDELTA_HTTP_PORT",
    ):
        del os.environ[variable]
os.environ["no_proxy"] = "127.0.0.1,127.0.0.2,localhost,.localhost"
# No test server lives long enough for Java's optimising compiler to pay, and the jars are already verified by digest.
os.environ["JAVA_TOOL_OPTIONS"] = (
    "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=200m"
    " -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote"
)


def pytest_collection_modifyitems(items):
    """The slowest files go first, in this order, so that no worker is left alone with one at the end."""
    slowest = ("test_worker.py", "test_matching.py", "test_watches.py", "test_browser.py", "test_server.py")
    items.sort(key=lambda item: (*slowest, item.path.name).index(item.path.name))


def pytest_collection_finish():
    gc.freeze()  # what has been imported stays, so no collection need look at it again


def _docker_answers():
    try:
        return subprocess.run(["docker", "info"], capture_output=True, timeout=20).returncode == 0
    except (OSError, subprocess.TimeoutExpired):
        return False


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """A real Neo4j for the whole run, named in the environment: (Bolt URI, password)."""
    with pytest.MonkeyPatch.context() as patch:
        keep = os.environ.get("WEBDELTA_TEST_KEEP")
        home = (
            ROOT / ".pytest_cache" / f"home{os.environ.get('PYTEST_XDIST_WORKER', '')}"
            if keep
            else tmp_path_factory.mktemp("home")
        )
        patch.setenv("WEBDELTA_HOME", str(home))
        if others := os.environ.get("WEBDELTA_TEST_SERVERS", "").split():
            uri, password = others[int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:])].split(",")
            patch.setenv("NEO4J_URI", uri)
            patch.setenv("NEO4J_PASSWORD", password)
            yield uri, password
            return
        if _docker_answers():
            from testcontainers.neo4j import Neo4jContainer

            with Neo4jContainer("neo4j:5.26") as container:
                patch.setenv("NEO4J_URI", container.get_connection_url())
                patch.setenv("NEO4J_PASSWORD", container.password)
                yield container.get_connection_url(), container.password
            return
        try:
            status = Server().start()
            yield status.bolt_uri, Path(status.password_file).read_text()
        finally:
            if not keep and (process := LocalServer(home).process):
                process.kill()


@pytest.fixture(scope="session")
def driver(server):
    uri, password = server
    with neo4j.GraphDatabase.driver(uri, auth=("neo4j", password), notifications_min_severity="OFF") as driver:
        yield driver


@pytest.fixture(scope="session")
def tracker(driver):
    tokens.declare(driver)
    with Tracker() as tracker:
        for left_over in tracker.watches():
            tracker.remove(left_over.name)
        yield tracker


@pytest.fixture(scope="session")
def cypher(driver):
    """Run a statement through a plain driver, as a user would."""
    return lambda text, **parameters: [tuple(row) for row in driver.execute_query(text, parameters).records]


@pytest.fixture
def name(tracker):
    """The same for every test, so that Neo4j learns few labels."""
    yield "w"
    for left_over in tracker.watches():
        if re.fullmatch(r"w(-.*)?", left_over.name):
            tracker.remove(left_over.name)


@pytest.fixture(autouse=True)
def faults():
    """What `harmless` has caught, here or in a worker's jobs. A test that expects any must clear the list."""
    caught = []
    handler = logging.Handler()
    handler.emit = lambda record: FAULT in record.getMessage() and caught.append(record.getMessage())
    logging.getLogger("webdelta").addHandler(handler)
    yield caught
    logging.getLogger("webdelta").removeHandler(handler)
    assert caught == []


@pytest.fixture
def site():
    with Site() as site:
        yield site


@pytest.fixture(scope="session")
def tls(tmp_path_factory):
    """A server's context, and the file of the authority that signed its certificate."""
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1", "localhost", "shop.localhost").configure_cert(context)
    authority.cert_pem.write_to_path(file := tmp_path_factory.mktemp("tls") / "ca.pem")
    return context, str(file)


@pytest.fixture
def hook():
    with Hook() as hook:
        yield hook


@pytest.fixture
def model(monkeypatch):
    with ScriptedModel() as model:
        monkeypatch.setenv("WEBDELTA_MODEL_URL", model.url)
        monkeypatch.setenv("WEBDELTA_MODEL", "small")
        yield model


@pytest.fixture
def watch(tracker, name, site):
    return Watching(tracker, name, site)


@pytest.fixture
def spawn(server):
    """Start a command as a process, which is killed after the test."""
    started = []

    def start(*arguments, module="webdelta", interruptible=False, text=True, **options):
        if interruptible:  # a shell has its background jobs ignore Ctrl-C
            options["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
        command = [sys.executable, "-m", module, *map(str, arguments)]
        started.append(subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=text, **options))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()
            if not process.stderr.closed:
                os.set_blocking(process.stderr.fileno(), False)  # its children may still hold the pipe
                unread = getattr(process.stderr, "buffer", process.stderr)
                assert FAULT.encode() not in (unread.read() or b"")


@pytest.fixture
def cli(tracker, capsys):
    """Run a command in this process: (exit status, standard output, standard error)."""

    def run(*arguments):
        capsys.readouterr()
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    def as_json(*arguments):
        status, out, err = run(*arguments, "--format", "json")
        assert status == 0, err
        return json.loads(out)

    run.json = as_json
    return run


@pytest.fixture(scope="module")
def chromium():
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium_path()) as browser:
        yield browser


@pytest.fixture
def browsing():
    """Further options for the tab's browser."""
    return {}


@pytest.fixture
def tab(chromium, browsing):
    """A browser tab that fails its test if a script throws, a dialog opens or an outside host is asked."""
    trouble = []
    with chromium.new_context(viewport={"width": 1500, "height": 1000}, **browsing) as context:
        outside = re.compile(r"^https?://(?!(localhost|127\.0\.0\.[12]):)")
        context.route(outside, lambda route: (trouble.append(route.request.url), route.abort()))
        page = context.new_page()
        page.on("pageerror", trouble.append)
        page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
        yield page
    assert trouble == []


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        give_up = pytest.fail if os.environ.get("WEBDELTA_TEST_SHARED") else pytest.skip
        give_up("needs the real sites and conformance files in ../shared, which belong to other people")
    return SHARED


@pytest.fixture(scope="session")
def real_site(shared, tmp_path_factory):
    """Unpack one version of a real site, and give its root folder."""
    folder = tmp_path_factory.mktemp("sites")

    def unpack(project, version):
        if not (folder / version).exists():
            with tarfile.open(shared / "sites" / f"{project}-{version}.tar.xz") as archive:
                archive.extractall(folder, filter="data")
        return folder / version

    return unpack


@pytest.fixture(scope="session")
def drugs(tracker):
    """The published example, as the watch `drugs`."""
    return tracker.demo()
