"""How a watch is doing, in a word and a sentence."""

from dataclasses import dataclass

from graphstore.records import Latest
from webdelta.text import counted
from webdelta.watch.schedule import WatchStatus
from webdelta.web.jobs import Job


@dataclass(frozen=True)
class Health:
    """A watch's badge, and the sentence that explains it."""

    level: str  # good, idle, warning or bad
    label: str
    detail: str = ""
    is_checking: bool = False
    lacks_scheduler: bool = False


def health_of(watch: WatchStatus, latest: Latest | None, job: Job | None, attended: bool) -> Health:
    """How a watch is doing. `attended` is whether a scheduler runs."""
    if watch.busy or (job and job.running):
        return Health("idle", "Checking", is_checking=True)
    # A snapshot that anyone has taken since, or an edit, says more than this app's last failure.
    is_latest = job and (job.after, job.revision) == (watch.published, watch.revision) and not job.overtaken
    trouble = watch.trouble or (job and is_latest and job.error)
    if watch.paused:
        return Health("idle", "Paused", trouble or "")
    if trouble:
        if watch.trouble and not watch.failures:
            return Health("warning", "Needs attention", trouble)
        return Health("bad", "Failing", trouble)
    if latest and not latest.pages:
        return Health("bad", "Matches nothing", "No page is being watched. Check the address, or the query.")
    if watch.next_run and not attended:
        return Health("warning", "Not running", "It has a schedule, but no scheduler is running.", lacks_scheduler=True)
    if latest is None:
        return Health("idle", "Not checked yet")
    if latest.unknown:
        return Health("warning", "Partly checked", f"{counted(latest.unknown, 'page')} could not be checked.")
    return Health("good", "Healthy")
