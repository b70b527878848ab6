"""Fetch and verify the pinned jars. They are GPL, so they are never shipped with webdelta."""

import hashlib
import json
import os
import shutil
import zipfile
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock
from platformdirs import user_cache_path

from graphstore.errors import DatabaseError
from graphstore.files import put_in_place


class Jar(NamedTuple):
    """A pinned Maven artifact."""

    sha256: str
    group: str
    name: str
    version: str
    classifier: str = ""


def pinned() -> list[Jar]:
    lines = files(__package__).joinpath("jars.txt").read_text("ascii").splitlines()
    return [Jar(*line.replace(" ", ":").split(":")) for line in lines if not line.startswith("#")]


def cache_folder() -> Path:
    return Path(os.environ.get("WEBDELTA_CACHE") or user_cache_path("webdelta")).absolute()


def fetch(jars: list[Jar], progress: Callable[[str, int, int | None], None]) -> list[Path]:
    """Return the verified files, downloading those that are missing or damaged."""
    folder = cache_folder() / "jars"
    folder.mkdir(parents=True, exist_ok=True)
    # Reading them all again would be a tenth of the time that Neo4j takes to start.
    record = folder / f"verified-{hashlib.sha256(repr(jars).encode()).hexdigest()[:16]}.json"
    with suppress(OSError, ValueError):
        verified = json.loads(record.read_bytes())
        if verified == _stamps(paths := [folder / name for name in verified], folder):
            return paths
    paths = _download(jars, folder, progress)
    record.write_text(json.dumps(_stamps(paths, folder)), "ascii")
    return paths


def _stamps(paths: list[Path], folder: Path) -> dict[str, list[int]]:
    return {str(path.relative_to(folder)): [path.stat().st_size, path.stat().st_ctime_ns] for path in paths}


def _download(jars: list[Jar], folder: Path, progress: Callable[[str, int, int | None], None]) -> list[Path]:
    from jgo.maven import MavenContext  # slow to import

    mirror = os.environ.get("WEBDELTA_MAVEN_MIRROR", "").rstrip("/")
    maven = MavenContext(repo_cache=folder, remote_repos={"mirror": mirror} if mirror else None, timeout=60)
    artifacts = {
        jar: maven.project(jar.group, jar.name).at_version(jar.version).artifact(classifier=jar.classifier)
        for jar in jars
    }
    paths = {jar: Path(str(artifact.cached_path)) for jar, artifact in artifacts.items()}
    remedy = "Check the network, or set WEBDELTA_MAVEN_MIRROR to a Maven repository that you can reach."

    def download(jar: Jar) -> None:
        paths[jar].unlink(missing_ok=True)
        try:
            artifacts[jar].resolve()
        except (OSError, RuntimeError) as error:
            cause = error if isinstance(error, OSError) else "the repository does not have it"
            raise DatabaseError(f"Could not download {paths[jar].name}: {cause}. {remedy}") from error
        if not _intact(paths[jar], jar):
            paths[jar].unlink()
            raise DatabaseError(f"The download of {paths[jar].name} is corrupt (wrong SHA-256). {remedy}")

    with FileLock(folder / ".lock"), ThreadPoolExecutor(8) as pool:
        missing = [jar for jar in jars if not _intact(paths[jar], jar)]
        for done, _ in enumerate(pool.map(download, missing), 1):
            progress("Fetching Neo4j", done, len(missing))
    return list(paths.values())


def extended(browser: Path, files: Mapping[str, bytes]) -> Path:
    """A copy of Browser's jar that also serves these files. It is made once, or no class archive would fit it."""
    copy = cache_folder() / "jars" / f"{browser.stem}-{hashlib.sha256(b''.join(files.values())).hexdigest()[:8]}.jar"
    with FileLock(copy.with_name(".lock")):
        if not zipfile.is_zipfile(copy):
            draft = Path(shutil.copyfile(browser, copy.with_suffix(".part")))
            with zipfile.ZipFile(draft, "a", strict_timestamps=False) as jar:
                for name, data in files.items():
                    jar.writestr(f"browser/{name}", data)
            put_in_place(draft, copy)
    return copy


def _intact(path: Path, jar: Jar) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == jar.sha256
