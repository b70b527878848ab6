"""The built wheel is whole, and says what it needs."""

import ast
import http.client
import os
import re
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions
from pathlib import Path

import urllib3
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
PACKAGES = ("crawler", "cypher", "graphstore", "webdelta", "webdelta_errors")


def test_the_demo_runs_from_a_wheel_outside_the_checkout(drugs, tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "installed")
        packed = set(wheel.namelist())
    files = {path for name in PACKAGES for path in (ROOT / name).rglob("*") if path.is_file() and path.suffix != ".pyc"}
    assert {path.relative_to(ROOT).as_posix() for path in files} <= packed

    code = "import webdelta.cli; print(webdelta.__file__); webdelta.cli.main(['demo'])"
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "installed")}
    out = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, env=environment, capture_output=True, check=True
    ).stdout
    assert out.startswith(bytes(tmp_path))
    assert b"13 added, 11 removed, 9 modified" in out


def source_trees():
    return {path: ast.parse(path.read_bytes()) for name in PACKAGES for path in (ROOT / name).rglob("*.py")}


def imported(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_all_that_the_source_imports_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = [line for name, lines in project["optional-dependencies"].items() if name != "dev" for line in lines]
    declared = {canonicalize_name(Requirement(line).name) for line in project["dependencies"] + extras}
    modules = {name.partition(".")[0] for tree in source_trees().values() for name in imported(tree)}
    modules -= {*sys.stdlib_module_names, *PACKAGES}
    providers = packages_distributions()
    assert "requests" in modules
    assert [name for name in modules if not declared & set(map(canonicalize_name, providers.get(name, [name])))] == []


def test_no_private_name_of_urllib3_is_used():
    def used(tree):
        nodes = list(ast.walk(tree))
        names = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
        names |= {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
        names |= {part for name in imported(tree) for part in name.split(".")}
        return {name for name in names if re.match("_[^_]", name)}

    def own(tree):
        """The functions of a module, and what the classes that extend nothing keep on themselves."""
        plain = [node for node in tree.body if isinstance(node, ast.ClassDef) and not node.bases]
        return {node.name for node in tree.body if isinstance(node, ast.FunctionDef)}.union(*map(used, plain))

    folder = Path(urllib3.__file__).parent
    files = [folder / f"{name}.py" for name in ("connection", "connectionpool", "poolmanager", "response")]
    private = set().union(*(used(ast.parse(file.read_bytes())) for file in files))
    private -= set(dir(http.client.HTTPResponse))
    users = [tree for tree in source_trees().values() if any(name.startswith("urllib3") for name in imported(tree))]
    assert users
    assert [name for tree in users for name in (used(tree) - own(tree)) & private] == []
