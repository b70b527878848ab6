"""The local server's settings and ports."""

import logging
import os
import re
import socket
import sys
from contextlib import ExitStack
from pathlib import Path

from graphstore.errors import DatabaseError
from graphstore.server import guide

log = logging.getLogger("webdelta")

_LOOPBACK = "http://127.0.0.1:* http://localhost:* ws://127.0.0.1:* ws://localhost:*"


STYLE = Path(__file__).with_name("webdelta.grass")


def browser_url(http: int) -> str:
    """By name, because Browser loads styles only from a short list of hosts."""
    return f"http://localhost:{http}/browser/"


def browser_files() -> dict[str, bytes]:
    """What the server is to serve beside Browser, by name."""
    return {STYLE.name: STYLE.read_bytes(), guide.NAME: guide.markup().encode()}


def neo4j_conf(bolt: int, http: int) -> str:
    settings = {
        "server.bolt.listen_address": f"127.0.0.1:{bolt}",
        "server.bolt.advertised_address": f"127.0.0.1:{bolt}",
        "server.http.listen_address": f"127.0.0.1:{http}",
        "server.http.advertised_address": f"127.0.0.1:{http}",
        "server.memory.pagecache.size": _size("WEBDELTA_PAGE_CACHE", "512m"),
        "dbms.security.auth_enabled": "true",
        # Both report to the maker by default.
        "dbms.usage_report.enabled": "false",
        "client.allow_telemetry": "false",
        "dbms.security.allow_csv_import_from_file_urls": "false",
        # Keeps Browser from loading scripts and fonts from outside hosts.
        "dbms.security.http_static_content_security_policy_header": (
            f"default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob: {_LOOPBACK}"
        ),
        # With autoComplete on, Browser draws every link between the nodes shown.
        "browser.post_connect_cmd": f'config {{"autoComplete":false}}; style {browser_url(http)}{STYLE.name}; '
        f"{guide.CHOOSE_WATCH}; guide {browser_url(http)}{guide.NAME}",
        # By default a file grows by up to 32 MB at a time.
        "db.store.files.preallocate": "false",
        # A text or list that does not fit its record takes whole blocks, of 120 bytes by default. Most here are short.
        # Only a new database heeds these.
        "internal.dbms.block_size.strings": "56",
        "internal.dbms.block_size.array_properties": "56",
        # Without these the transaction logs outgrow the data many times over.
        "db.tx_log.preallocate": "false",
        "db.tx_log.rotation.size": "16m",
        "db.tx_log.rotation.retention_policy": "keep_none",
        # Until a checkpoint, a snapshot is only in the log. The policy VOLUME ignores time, and this one counts
        # transactions in place of bytes; a crawl's are large. A server that has written nothing makes none.
        "db.checkpoint": "PERIODIC",
        "db.checkpoint.interval.time": "30s",
        "db.checkpoint.interval.tx": "25",
        # A write that met a full disk leaves the log a torn end, and by default Neo4j then never starts again.
        # With this it also drops what follows any other damage, which the ledger then names.
        "internal.dbms.tx_log.fail_on_corrupted_log_files": "false",
        # Planning is most of a young server's work. By default a statement is planned anew every few seconds as the
        # store grows, for every mix of its parameters' sizes, and once it is hot, for a compiler this edition lacks.
        "dbms.cypher.min_replan_interval": "10m",
        "internal.cypher.use_parameter_size": "false",
        "internal.cypher.expression_engine": "INTERPRETED",
        "internal.dbms.bolt.netty_server_shutdown_quiet_period": "0",
    }
    return "".join(f"{name}={value}\n" for name, value in settings.items())


def jvm_options() -> list[str]:
    heap = _size("WEBDELTA_HEAP", "2g")
    return [
        f"-Xmx{heap}",
        # From Java's own small beginnings, a tenth of the server's work is collecting garbage.
        f"-Xms{min(768, int(heap[:-1]) * (1024 if heap[-1] in 'gG' else 1))}m",
        "-XX:MetaspaceSize=256m",
        "-XX:+ExitOnOutOfMemoryError",
        # The default collector's own threads and barriers cost more than its short pauses are worth here.
        "-XX:+UseSerialGC",
        # With less inlining, Java's compiler takes a third of the time from a crawl, and its code is about as fast.
        *("-XX:MaxInlineLevel=5", "-XX:FreqInlineSize=60", "-XX:InlineSmallCode=500", "-XX:LoopUnrollLimit=0"),
        *(["-XX:+UseTransparentHugePages"] if sys.platform == "linux" else []),
        "-Dfile.encoding=UTF-8",
        *(f"--add-opens=java.base/{name}=ALL-UNNAMED" for name in ("java.nio", "java.io", "sun.nio.ch")),
    ]


def _size(variable: str, default: str) -> str:
    value = os.environ.get(variable) or default
    if not re.fullmatch(r"\d+[mMgG]", value):
        raise DatabaseError(f"{variable} is {value!r}; it takes a size such as 512m or 4g.")
    return value


def choose_ports(last_bolt: int, last_http: int) -> tuple[int, int]:
    """Keep the ports of the last run where they are free, so that Browser bookmarks last."""
    with ExitStack() as held:
        return _port("WEBDELTA_BOLT_PORT", last_bolt, held), _port("WEBDELTA_HTTP_PORT", last_http, held)


def _port(variable: str, last: int, held: ExitStack) -> int:
    asked = os.environ.get(variable)
    try:
        listener = socket.create_server(("127.0.0.1", int(asked) if asked else last))
    except (ValueError, OverflowError):
        raise DatabaseError(f"{variable} is {asked!r}; it takes a port number.") from None
    except OSError as error:
        if asked:
            raise DatabaseError(
                f"Port {asked} is in use or not allowed. Free it, or set {variable} to another port, "
                "or unset it and webdelta will pick one."
            ) from error
        listener = socket.create_server(("127.0.0.1", 0))
        log.warning("Port %d is in use, so Neo4j moves to port %d.", last, listener.getsockname()[1])
    return int(held.enter_context(listener).getsockname()[1])
