"""How `--help` groups the commands, and the flags of `add` and `edit`."""

from collections.abc import Mapping

MAIN_COMMANDS = "up demo add edit list snapshot diff changes items"
COMMAND_GROUPS = {
    "read the past": "find show history log trends compare export",
    "ask of the graph": "table join algebra cypher explain",
    "manage watches": "pause resume remove import apply backfill test-notice",
    "run a service": "run serve account db mcp",
    "keep the data": "backup restore check prune",
    "test a build": "gate",
}
SETTING_GROUPS = {
    "name and schedule": "title group polling_frequency keep",
    "which pages": "depth whole_site below host exclude include ignore_param max_pages",
    "what is compared": "select ignore select_text ignore_text ignore_order compare identity major minor items",
    "notices": "notify alert notify_where report digest quiet_flapping attach_report notice_subject notice_body",
    "with a language model": "tell_me summarize send_private",
    "pages that need a browser": "javascript steps screenshots visual",
    "signing in": "login login_field login_check basic_auth cookies header",
    "requests": "method body connections delay timeout max_size refetch_every ignore_robots user_agent proxy "
    "ca_file insecure",
    "importing from a folder": "source base_url settle",
}


def overview(summaries: Mapping[str, str]) -> str:
    """The text of `webdelta --help`, from the summary of each command."""
    return "\n".join(
        [
            "Watch a pattern of web pages and links, and see what changed.",
            "",
            "commands:",
            *(f"  {name:<10}{summaries[name]}" for name in MAIN_COMMANDS.split()),
            "",
            "more commands:",
            *(f"  {title:<18}{', '.join(names.split())}" for title, names in COMMAND_GROUPS.items()),
            "",
            "Start with `webdelta up`. `webdelta COMMAND --help` describes a command.",
            "Exit status: 0, 1 for a failed gate or --exit-code, 2 for an error.",
        ]
    )
