"""The built wheel is whole."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_demo_runs_from_a_wheel_outside_the_checkout(drugs, tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "installed")
        packed = set(wheel.namelist())
    packages = ("crawler", "cypher", "graphstore", "webdelta", "webdelta_errors")
    files = {path for name in packages for path in (ROOT / name).rglob("*") if path.is_file() and path.suffix != ".pyc"}
    assert {path.relative_to(ROOT).as_posix() for path in files} <= packed

    code = "import webdelta.cli; print(webdelta.__file__); webdelta.cli.main(['demo'])"
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "installed")}
    out = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, env=environment, capture_output=True, check=True
    ).stdout
    assert out.startswith(bytes(tmp_path))
    assert b"13 added, 11 removed, 9 modified" in out
