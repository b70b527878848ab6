import subprocess
import sys

import pytest


@pytest.fixture(autouse=True)
def alone(tracker):
    """A worker takes every watch that is due, so those of other tests are paused and their notices sent nowhere."""
    for status in tracker.status():
        if status.notices:
            tracker.remove(status.name)
        elif status.next_run:
            tracker.pause(status.name)


@pytest.fixture
def spawn(server):
    """Start a command as a process, which is killed after the test."""
    started = []

    def start(*arguments, **options):
        command = [sys.executable, "-m", "webdelta", *map(str, arguments)]
        started.append(subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()
