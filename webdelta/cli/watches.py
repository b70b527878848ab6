"""The commands that make and change watches, and take their snapshots."""

from argparse import Namespace
from difflib import ndiff

from cypher.parser import parse
from cypher.settings import SETTINGS
from webdelta.api.tracker import Tracker
from webdelta.cli.arguments import IMPORT_SETTINGS, given
from webdelta.cli.output import Output
from webdelta.render.data.as_json import fields_of
from webdelta.render.text import listings, plans
from webdelta.text import safe
from webdelta_errors import WebdeltaError


def add(tracker: Tracker, options: Namespace, out: Output) -> None:
    settings = {name: getattr(options, name) for name in SETTINGS}
    watch = tracker.add(options.name, options.target, options.replace, **settings)
    running = parse(watch.query).settings
    later = ", or webdelta run" if running.polling_frequency or running.source else ""
    out.show(
        fields_of(watch),
        [f"Watching {watch.name}:", *_query_lines(watch.query), f"Next: webdelta snapshot {watch.name}{later}"],
    )


def edit(tracker: Tracker, options: Namespace, out: Output) -> None:
    name = options.name
    before = tracker.watch(name)
    watch = tracker.edit(name, **given(options, "unset", "url", *SETTINGS))
    lines = ndiff(before.query.splitlines(), watch.query.splitlines())
    changed = [f"  {safe(line)}" for line in lines if line[0] in "+-"]
    out.show(fields_of(watch), [f"Edited {name}:", *changed] if changed else [f"{name} is already so."])


def list_watches(tracker: Tracker, options: Namespace, out: Output) -> None:
    if out.format == "yaml":
        out.write(tracker.as_yaml().rstrip("\n"))
        return
    watches = tracker.status()
    fields = "name published revision query paused last_success next_run trouble notices"
    out.show({"watches": watches}, listings.watch_lines(watches), "watches", fields)


def remove(tracker: Tracker, options: Namespace, out: Output) -> None:
    tracker.remove(options.name)
    out.show({"removed": options.name}, [f"Removed {options.name} and its history."])


def pause(tracker: Tracker, options: Namespace, out: Output) -> None:
    tracker.pause(name := options.name)
    out.show({"name": name, "paused": True}, [f"Paused {name}. `webdelta resume {name}` lets it run again."])


def resume(tracker: Tracker, options: Namespace, out: Output) -> None:
    tracker.pause(name := options.name, False)
    out.show({"name": name, "paused": False}, [f"Resumed {name}."])


def import_file(tracker: Tracker, options: Namespace, out: Output) -> None:
    steps = tracker.import_file(options.file, options.dry_run, **given(options, *IMPORT_SETTINGS))
    out.show({"watches": steps}, plans.step_lines(steps, options.dry_run, "not carried over: "))


def apply(tracker: Tracker, options: Namespace, out: Output) -> None:
    steps = tracker.apply(options.file, options.dry_run, options.prune)
    out.show({"watches": steps}, plans.step_lines(steps, options.dry_run))


def snapshot(tracker: Tracker, options: Namespace, out: Output) -> int:
    name, flags = options.name, given(options, "source", "base_url", "at", "tag", "refetch", "accept")
    if options.undo is not None:
        if options.each or any(flags.values()):
            raise WebdeltaError("--undo only takes a snapshot back, so it goes with no other flag.")
        undone = tracker.undo(name, None if options.undo is True else options.undo)
        out.show(fields_of(undone), [f"Took back snapshot {undone.number} of {name}."])
    elif options.each or (not any(flags.values()) and parse(tracker.watch(name).query).settings.source):
        return _each(tracker, options, out)
    else:
        taken = tracker.snapshot(name, **flags)
        out.show(fields_of(taken), [listings.snapshot_line(name, taken)])
    return 0


def _each(tracker: Tracker, options: Namespace, out: Output) -> int:
    if options.at or options.tag or options.refetch or options.accept:
        raise WebdeltaError(
            "--each dates every snapshot by its capture, so it goes without --at, --tag, --refetch, --accept."
        )
    done = tracker.each(options.name, options.source, base_url=options.base_url)
    out.show({"imports": done}, listings.import_lines(options.name, done))
    refused = [one for one in done if one.error]
    for one in refused:
        out.tell(safe(f"webdelta: refused {one.path}. {one.error}"))
    return 2 if refused else 0


def backfill(tracker: Tracker, options: Namespace, out: Output) -> None:
    flags = given(options, "base_url", "since", "until", "every", "branch", "tags", "delay", "dry_run")
    done = tracker.backfill(options.name, options.source, **flags)
    out.show(fields_of(done), plans.backfill_lines(options.name, done, options.dry_run))


def _query_lines(query: str) -> list[str]:
    lines = [f"  {safe(line)}" for line in query.splitlines()]
    return lines if len(lines) <= 20 else [*lines[:19], "  …"]
