"""The `webdelta` command. Nothing outside this package prints or picks an exit status."""

import io
import logging
import os
import signal
import sys
from argparse import Namespace
from collections.abc import Callable, Sequence
from contextlib import suppress
from types import FrameType
from typing import TYPE_CHECKING

from graphstore.interrupts import interruption
from webdelta import memory
from webdelta.cli.arguments import parser
from webdelta_errors import WebdeltaError

if TYPE_CHECKING:
    from webdelta.cli.console import Console

_INTERRUPTED = "webdelta: interrupted. Nothing half done was kept."


def program() -> int:
    """`main`, as a process of its own."""
    memory.before_imports()
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _interrupt)
    try:
        return main(loaded=memory.after_imports)
    except KeyboardInterrupt:
        print(_INTERRUPTED, file=sys.stderr)
        return 2
    finally:
        if signal.getsignal(signal.SIGINT) is _leave:
            # Python would wait for threads that are busy with what has been given up.
            with suppress(OSError):
                sys.stderr.flush()
                sys.stdout.flush()
            os._exit(2)
        memory.before_exit()


def _interrupt(_: int, frame: FrameType | None) -> None:
    signal.signal(signal.SIGINT, _leave)
    raise interruption(frame)


def _leave(*_: object) -> None:
    """End the process at once on a second Ctrl-C. That is as safe as a kill."""
    with suppress(OSError):
        show_cursor = "\x1b[?25h" if os.isatty(2) else ""
        os.write(2, f"{show_cursor}\n{_INTERRUPTED}\n".encode())
    os._exit(2)


def main(arguments: Sequence[str] | None = None, loaded: Callable[[], None] = lambda: None) -> int:
    """`loaded` is called once the command's modules are."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    options = parser().parse_args(arguments)
    # Imported after parsing, so that --help is quick.
    from webdelta.cli.console import Console
    from webdelta.text import safe

    console = Console(dated=options.command in ("run", "up", "serve") and not getattr(options, "once", False))
    log = logging.getLogger("webdelta")
    log.setLevel(logging.INFO)
    log.addHandler(console)
    # The driver logs each retry, and the error that follows says it better.
    logging.getLogger("neo4j").setLevel(logging.CRITICAL)
    try:
        return _run(options, console, loaded)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (WebdeltaError, OSError) as error:
        console.tell(f"webdelta: {safe(str(error))}")
        return 2
    except KeyboardInterrupt:
        console.tell(_INTERRUPTED)
        return 2
    except Exception:
        # Python's own status would be 1, which here means that changes were found.
        log.exception("This is a bug in webdelta.")
        return 2
    finally:
        console.clear()
        log.removeHandler(console)


def _run(options: Namespace, console: "Console", loaded: Callable[[], None]) -> int:
    from pkgutil import resolve_name

    from webdelta.api.tracker import Tracker
    from webdelta.cli.output import Output

    command = resolve_name(options.run)
    loaded()
    out = Output(console, options.format, getattr(options, "output", None))
    with Tracker(progress=console.progress) as tracker:
        return command(tracker, options, out) or 0
