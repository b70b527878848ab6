"""Run webdelta, or its tests, from a fresh clone with nothing but Python.

    python bootstrap.py up      or any other webdelta command
    python bootstrap.py test    the tests; further arguments go to pytest

It makes `.venv`, installs the project there, and adds Java if the machine has none that will do.
"""

import hashlib
import os
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = str(VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))


def install(*extras: str) -> None:
    """Install the project, unless that was done since pyproject.toml last changed."""
    project = hashlib.sha256((ROOT / "pyproject.toml").read_bytes()).hexdigest()[:16]
    stamp = VENV / "-".join(["installed", project, *extras])
    if stamp.exists():
        return
    print(f"Installing into {VENV}", *extras, file=sys.stderr)
    if not Path(PYTHON).exists():
        venv.create(VENV, with_pip=True)
        # The pip that comes with Python 3.11 takes much longer to choose versions.
        subprocess.call([PYTHON, "-m", "pip", "install", "--quiet", "--upgrade", "pip"])
    target = f".[{','.join(extras)}]" if extras else "."
    if subprocess.call([PYTHON, "-m", "pip", "install", "--quiet", "--editable", target], cwd=ROOT):
        sys.exit("The installation failed; pip's messages above say why.")
    stamp.touch()


def succeeds(code: str) -> bool:
    return subprocess.run([PYTHON, "-c", code], capture_output=True, check=False).returncode == 0


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036 (this file runs before anything has checked)
        sys.exit("webdelta needs Python 3.11 or later.")
    testing = arguments[:1] == ["test"]
    if testing:
        install("dev")
    else:
        install()
    if not succeeds("from graphstore.server.java import find_java; find_java()"):
        install("java")
    if not testing:
        signal.signal(signal.SIGINT, lambda *_: None)  # the command gets Ctrl-C too, and says what that means
        return subprocess.call([PYTHON, "-m", "webdelta", *arguments])
    if not succeeds("from crawler.browser.renderer import chromium_path; assert chromium_path()"):
        subprocess.call([PYTHON, "-m", "playwright", "install", "chromium"])
    # Two workers, each with a Neo4j of its own: one alone mostly waits for its server.
    workers = ["-n", "2", "--dist", "loadfile", "--no-loadscope-reorder"]
    return subprocess.call([PYTHON, "-m", "pytest", *workers, *arguments[1:]], cwd=ROOT)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
