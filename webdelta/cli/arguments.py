"""The commands and their flags."""

from argparse import (
    SUPPRESS,
    ArgumentParser,
    ArgumentTypeError,
    Namespace,
    RawDescriptionHelpFormatter,
    _ActionsContainer,
)
from collections.abc import Callable
from pathlib import Path
from typing import Any

from cypher.settings import ALIASES, SETTINGS, repeats
from webdelta.cli.help import SETTING_GROUPS, overview

FAIL_KINDS = ("added", "removed", "modified", "gone", "broken", "unknown", "major")
TRIAL_RULES = ("select", "ignore", "ignore_text")
GATE_SETTINGS = ("exclude", "max_pages", "delay", "ignore_robots", "header", "basic_auth")
IMPORT_SETTINGS = ("polling_frequency", "group", "notify", "digest", "alert")
PICTURES = ("svg", "dot", "mermaid")
ROWS = ("csv", "jsonl")
_LISTED = ("text", "json", *ROWS)
_DRAWN = (*_LISTED, *PICTURES, "markdown", "graphml")
_SNAPSHOT = "a number, a date or a tag"


class _Parser(ArgumentParser):
    """A parser that tells `snapshot --undo NAME` from `snapshot NAME --undo SNAPSHOT`."""

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        options, rest = super().parse_known_args(args, namespace)
        if hasattr(options, "undo") and options.name is None:
            if not isinstance(options.undo, str):
                self.error("the following arguments are required: NAME")
            options.name, options.undo = options.undo, True
        return options, rest


def given(options: Namespace, *names: str) -> dict[str, Any]:
    """Some of the parsed flags, as keyword arguments."""
    return {name: getattr(options, name) for name in names}


def parser() -> ArgumentParser:
    root = _Parser(prog="webdelta", usage="webdelta COMMAND ...", formatter_class=RawDescriptionHelpFormatter)
    commands = root.add_subparsers(prog="webdelta", dest="command", metavar="COMMAND", required=True, help=SUPPRESS)
    summaries = {}

    def command(
        name: str, function: str, help: str, watch: bool = True, formats: tuple[str, ...] = ("text", "json")
    ) -> ArgumentParser:
        """`function` is named and not imported, because its module loads the database driver."""
        summaries[name] = help
        sub = commands.add_parser(name, description=f"{help[0].upper()}{help[1:]}.", allow_abbrev=False)
        sub.set_defaults(run=f"webdelta.cli.{function}")
        if watch:
            sub.add_argument("name", metavar="NAME", help="the watch")
        sub.add_argument("--format", choices=formats, default="text")
        if len(formats) > 2:
            sub.add_argument("--output", type=Path, metavar="FILE", help="write it here")
        return sub

    command("demo", "queries:demo", "load the drug-site example and print its delta", watch=False)

    add = command("add", "watches:add", "watch a site, or the pattern in a query file")
    add.add_argument("target", metavar="URL|FILE", help="a URL, a query file, or a file of URLs")
    add.add_argument("--replace", action="store_true", help="give a watch this query and only these settings")
    edit = command("edit", "watches:edit", "change some of a watch's settings")
    edit.epilog = "A setting that can be repeated is added to."
    edit.add_argument("--unset", action="append", default=[], metavar="SETTING", help="take this setting out first")
    edit.add_argument("--url", help="start here instead; the folder that the watch keeps to follows")
    for sub, needed in ((add, "NAME URL|FILE"), (edit, "NAME")):
        sub.usage = f"{sub.prog} {needed} [options]"
        for title, names in SETTING_GROUPS.items():
            group = sub.add_argument_group(title)
            for name in names.split():
                _setting_flag(group, name)

    snapshot = command("snapshot", "watches:snapshot", "crawl or import, and store what is there now", watch=False)
    # In `snapshot --undo NAME`, the flag takes the name for its own value.
    snapshot.add_argument("name", metavar="NAME", help="the watch").required = False
    snapshot.add_argument(
        "--from",
        dest="source",
        nargs="+",
        action="extend",
        default=[],
        metavar="PATH",
        help="mirror folders or web archives",
    )
    snapshot.add_argument("--base-url", metavar="URL", help="where the folder's root stands on the web")
    snapshot.add_argument("--each", action="store_true", help="import each path as a snapshot of its own, once")
    snapshot.add_argument("--at", metavar="DATE", help="when it was captured")
    snapshot.add_argument("--tag", help="a name to refer to it by")
    snapshot.add_argument("--refetch", action="store_true", help="make no conditional request, and sign in afresh")
    snapshot.add_argument("--accept", action="store_true", help="take pages as they come, even if they look blocked")
    snapshot.add_argument(
        "--undo", nargs="?", const=True, metavar="SNAPSHOT", help="take back the newest snapshot, if it is this one"
    )

    table = command("table", "queries:table", "print a snapshot's web table", formats=_DRAWN)
    table.add_argument("snapshot", nargs="?", metavar="SNAPSHOT", help=f"{_SNAPSHOT} (the newest)")
    table.add_argument("--all", action="store_true", help="every match, not only the nearest tuples")
    table.add_argument("--map", action="store_true", help="all links in the pages' main content instead, as GraphML")
    _other_query(table)

    join = command("join", "queries:join", "join two snapshots' web tables", formats=_LISTED)
    _two_snapshots(join)
    join.add_argument("--kind", choices=("inner", "left", "right"), default="inner")

    diff = command("diff", "queries:diff", "print the delta of two snapshots", formats=(*_DRAWN, "html", "cypher"))
    _two_snapshots(diff)
    _delta_flags(diff)
    _other_query(diff)

    compare = command(
        "compare", "queries:compare", "print the delta from one watch's site to another's", False, (*_DRAWN, "html")
    )
    for side in ("old", "new"):
        compare.add_argument(side, metavar=side.upper(), help="a watch, or WATCH@SNAPSHOT")
    compare.add_argument("--map", dest="bases", nargs=2, metavar="URL", help="their base URLs (the starts' folders)")
    _delta_flags(compare)

    gate = command(
        "gate",
        "queries:gate",
        "fail on what a new build of a site has broken",
        False,
        ("text", "json", "markdown", "junit"),
    )
    for side in ("old", "new"):
        gate.add_argument(side, metavar=side.upper(), help="a build folder, a web archive or a live address")
    gate.add_argument("--base-url", metavar="URL", help="where the site's root stands on the web")
    gate.add_argument("--accept", metavar="FILE", help="let the problems that it lists pass")
    for name in GATE_SETTINGS:
        _setting_flag(gate, name, "live: ")

    show = command(
        "show", "queries:show", "print what changed inside one page", formats=("text", "json", "html", "raw")
    )
    show.add_argument("url", metavar="URL", help="the page's URL or path")
    _two_snapshots(show)
    show.add_argument("--at", metavar="DATE", help=f"print the page as it was then instead: {_SNAPSHOT}")

    explain = command(
        "explain",
        "queries:explain",
        "show a query's normal form, its crawl and its Cypher",
        False,
        ("text", "json", "cypher", *PICTURES),
    )
    explain.add_argument("target", metavar="NAME|QUERY_FILE")

    changes = command("changes", "queries:changes", "list the changes over time, filtered", False, (*_LISTED, "atom"))
    changes.add_argument("names", nargs="*", metavar="NAME", help="one watch or several (all)")
    changes.add_argument("--group", metavar="NAME", help="the watches of this group")
    _period(changes)
    changes.add_argument("--change", action="append", metavar="KIND", help="added, removed, modified or moved")
    changes.add_argument("--reason", action="append", help="such as new, gone, content or links")
    changes.add_argument("--variable", action="append", help="only pages bound to it")
    changes.add_argument(
        "--significance", action="append", metavar="major|minor", help="only those that matter, or not"
    )
    changes.add_argument("--where", metavar="PREDICATES", help="such as 'd[title] CONTAINS \"recall\"' or 'price FELL'")
    changes.add_argument("--sort", metavar="time|importance", help="oldest first, or the most important first")

    items = command("items", "queries:items", "list the jobs, products or rows on the pages", formats=_LISTED)
    items.add_argument("snapshot", nargs="?", metavar="SNAPSHOT", help=f"{_SNAPSHOT} (the newest)")
    items.add_argument("--since", metavar="DATE", help="only those that came, went or changed since then")
    items.add_argument("--where", metavar="PREDICATES", help="such as 'title CONTAINS \"kettle\" AND price < 30'")

    find = command("find", "queries:find", "say from when until when each page held a phrase", False, (*_LISTED, "svg"))
    find.add_argument("names", nargs="*", metavar="NAME", help="one watch or several (all)")
    find.add_argument("phrase", metavar="PHRASE", help="in quotes, if it has several words")
    find.add_argument("--group", metavar="NAME", help="the watches of this group")

    history = command("history", "queries:history", "follow one page through its versions and moves", formats=_LISTED)
    history.add_argument("url", metavar="URL", help="the page's URL or path")

    trends = command(
        "trends", "queries:trends", "show change rates, how a value moved, or terms", False, (*_LISTED, "svg", "html")
    )
    trends.add_argument("names", nargs="+", metavar="NAME", help="one watch, or several to compare")
    trends.add_argument("--value", action="append", metavar="NAME", help="a VALUE of the query")
    trends.add_argument("--page", action="append", metavar="TEXT", help="with --value: pages with this in URL or title")
    trends.add_argument("--terms", action="store_true", help="the words and phrases that the pages gained and lost")
    _period(trends)

    algebra = command("algebra", "queries:algebra", "combine web tables", False, _DRAWN)
    algebra.add_argument("expression", metavar="EXPRESSION", help="such as 'difference(drugs@2, drugs@1)'")

    cypher = command("cypher", "queries:cypher", "run a Cypher statement that only reads", False, _LISTED)
    cypher.add_argument("statement", metavar="STATEMENT")
    cypher.add_argument("--timeout", type=float, default=30, metavar="SECONDS", help="stop it after this long (30)")

    export = command(
        "export", "queries:export", "write a snapshot, a period or a change as a web archive, or as a page to print"
    )
    export.add_argument("snapshot", nargs="?", metavar="SNAPSHOT", help=f"{_SNAPSHOT} (the newest)")
    export.add_argument(
        "--output", dest="file", type=Path, required=True, help="ending in .warc, .warc.gz, .wacz or .html"
    )
    export.add_argument("--change", metavar="ID", help="both versions of this change")
    _period(export)

    command("list", "watches:list_watches", "list the watches; as YAML, for `apply`", False, (*_LISTED, "yaml"))
    log = command("log", "queries:log", "list a watch's snapshots", formats=_LISTED)
    log.add_argument("--pruned", action="store_true", help="those that were pruned too")
    command("remove", "watches:remove", "delete a watch and its history")
    db = command("db", "service:db", "start, stop or describe the local Neo4j, or open its Browser", watch=False)
    db.add_argument("action", choices=("start", "stop", "status", "open", "style"))
    db.add_argument("name", nargs="?", metavar="NAME", help="with `open`: the watch whose latest delta to draw")

    up = command(
        "up", "service:up", "run the web app and the schedules, and open the browser", watch=False, formats=("text",)
    )
    serve = command("serve", "service:serve", "run only the web app", watch=False, formats=("text",))
    serve.add_argument("--run", dest="with_scheduler", action="store_true", help="run the scheduler too")
    for sub in (up, serve):
        sub.add_argument("--port", type=int, default=8470, metavar="N", help="(8470; 0 for any free one)")
        sub.add_argument("--bind", default="127.0.0.1", metavar="ADDRESS", help="any but loopback needs an account")
        _backup_flags(sub)
    account = command(
        "account",
        "service:account",
        "make an editor's account for the web app, or set a new password",
        False,
        ("text",),
    )
    account.add_argument("person", metavar="NAME")
    _service_commands(command)
    _import_commands(command)
    root.description = overview(summaries)
    return root


def _service_commands(command: Callable[..., ArgumentParser]) -> None:
    run = command("run", "service:run", "take each watch when it is due, and send its notices", False, ("text",))
    run.add_argument("--once", action="store_true", help="do what is due now and exit, for cron")
    run.add_argument("--jobs", type=int, default=16, metavar="N", help="watches at a time (16)")
    _backup_flags(run)
    command("mcp", "service:mcp", "let an assistant read the history, by the Model Context Protocol", False, ("text",))
    command("pause", "watches:pause", "keep the scheduler from taking a watch")
    command("resume", "watches:resume", "let the scheduler take a watch again")
    command("test-notice", "service:test_notice", "send a notice to each of a watch's destinations")
    prune = command("prune", "service:prune", "drop the pages of old snapshots; their changes and values stay")
    prune.add_argument("--keep", required=True, metavar="N|PERIOD", help="such as 30, or '90 days'")
    backup = command("backup", "service:backup", "write the watches and their history into one file", False)
    backup.add_argument("--with-secrets", action="store_true", help="add typed secrets and accounts, for a move")
    restore = command("restore", "service:restore", "load a backup", False)
    restore.add_argument("--replace", action="store_true", help="overwrite watches of the same name")
    check = command("check", "service:check", "verify the stored intervals, labels and bodies", False)
    for sub in (backup, restore):
        sub.add_argument("file", type=Path, metavar="FILE")
    for sub in (backup, restore, check):
        sub.add_argument("--watch", action="append", default=[], metavar="NAME", help="only this one")


def _backup_flags(sub: ArgumentParser) -> None:
    where = sub.add_mutually_exclusive_group()
    where.add_argument(
        "--backup",
        type=Path,
        nargs="?",
        const=True,
        metavar="FOLDER",
        help="write the scheduled backups here (`backups` in the data folder)",
    )
    where.add_argument("--no-backup", action="store_true", help="write none")
    sub.add_argument("--backup-every", metavar="PERIOD", help="as for --every (daily)")
    sub.add_argument("--backup-keep", type=int, metavar="N", help="backups to keep (3; 7 in another folder)")


def _import_commands(command: Callable[..., ArgumentParser]) -> None:
    bring = command(
        "import",
        "watches:import_file",
        "add the watches of urlwatch or changedetection.io, a list, or bookmarks",
        False,
    )
    for name in IMPORT_SETTINGS:
        _setting_flag(bring, name, "where the file is silent: ")
    apply = command(
        "apply", "watches:apply", "make the watches as a YAML file has them; `list --format yaml` writes one", False
    )
    apply.add_argument("--prune", action="store_true", help="remove those that it lacks, with their history")
    backfill = command(
        "backfill", "watches:backfill", "fill in a watch's past, from a web archive, git, or dated files"
    )
    backfill.add_argument(
        "--from",
        dest="source",
        nargs="+",
        action="extend",
        required=True,
        metavar="SOURCE",
        help="wayback, a collection's address, a git repository, archives, or dated folders",
    )
    backfill.add_argument("--base-url", metavar="URL", help="where the root of the repository or of each folder stands")
    _period(backfill)
    backfill.add_argument("--every", metavar="PERIOD", help="at most one snapshot in this time, such as '30 days'")
    backfill.add_argument("--branch", metavar="NAME", help="git: the commits of this branch (the one checked out)")
    backfill.add_argument("--tags", action="store_true", help="git: only the commits that have a tag")
    backfill.add_argument("--delay", metavar="SECONDS", help="between requests to an archive (1 for wayback, else 0.2)")
    for sub in (bring, apply):
        sub.add_argument("file", type=Path, metavar="FILE")
    for sub in (bring, apply, backfill):
        sub.add_argument("--dry-run", action="store_true", help="show the plan, and change nothing")


def _two_snapshots(sub: ArgumentParser) -> None:
    sub.add_argument("old", nargs="?", metavar="OLD", help=f"{_SNAPSHOT} (the one before NEW)")
    sub.add_argument("new", nargs="?", metavar="NEW", help=f"{_SNAPSHOT} (the newest)")


def _delta_flags(sub: ArgumentParser) -> None:
    sub.add_argument("--all", action="store_true", help="fold nothing in the text")
    sub.add_argument("--exit-code", action="store_true", help="exit with 1 if pages changed")
    sub.add_argument(
        "--fail-on", type=_kinds, default=[], metavar="KINDS", help=f"exit with 1 on: {','.join(FAIL_KINDS)}"
    )
    for name in TRIAL_RULES:
        _setting_flag(sub, name, "try: ")


def _other_query(sub: ArgumentParser) -> None:
    sub.add_argument("--query", metavar="FILE", help="answer this query from the stored pages instead")


def _period(sub: ArgumentParser) -> None:
    sub.add_argument("--since", metavar="DATE", help="such as 2000-01-15, 'this year' or '30 days'")
    sub.add_argument("--until", metavar="DATE")


def _setting_flag(sub: _ActionsContainer, name: str, prefix: str = "") -> None:
    setting = SETTINGS[name]
    flag = "--" + next((alias for alias, meant in ALIASES.items() if meant == name), name).replace("_", "-")
    if setting.placeholder:
        action = "append" if repeats(name) else "store"
        sub.add_argument(flag, dest=name, action=action, metavar=setting.placeholder, help=prefix + setting.help)
    else:
        sub.add_argument(flag, dest=name, action="store_const", const=True, help=prefix + setting.help)


def _kinds(text: str) -> list[str]:
    kinds = text.lower().replace(",", " ").split()
    if not kinds or set(kinds) - set(FAIL_KINDS):
        raise ArgumentTypeError(f"choose from {', '.join(FAIL_KINDS)}")
    return kinds
