"""A remedy is data: a terminal words it as a command, and the app as a link."""

import ast
import logging
import pickle
import re
import shlex
from pathlib import Path

import pytest
from playwright.sync_api import expect

from cypher.settings import SETTINGS
from graphstore import scheduler
from tests.support.site import page
from webdelta.cli.arguments import parser
from webdelta.web.messages import as_html, as_link, as_text, of_record
from webdelta_errors import Diagnostic, WebdeltaError, combine
from webdelta_errors.remedies import RunCommand, SetSetting, UseOption, as_command, from_json, to_json

ROOT = Path(__file__).parents[3]
OF_A_TERMINAL = re.compile(r"(?<![\w-])--[a-z]|`webdelta |`(add|edit|snapshot|import|apply|gate|backup|changes)\b")
KINDS = {kind.__name__: kind for kind in (SetSetting, RunCommand, UseOption)}
COMMANDS = parser()._subparsers._group_actions[0].choices
MORE = SetSetting("reach further", "max_pages", "20", "shop")


def calls():
    """Each call in the library and the app, with its place and the name of what it calls."""
    for package in ("crawler", "cypher", "graphstore", "webdelta"):
        for path in sorted((ROOT / package).rglob("*.py")):
            if ROOT / "webdelta" / "cli" not in path.parents:
                for node in ast.walk(ast.parse(path.read_text("utf-8"))):
                    if isinstance(node, ast.Call):
                        yield f"{path.relative_to(ROOT)}:{node.lineno}", ast.unparse(node.func), node


def value_of(node):
    """What an argument holds. Anything that is worked out at run time stands as a word."""
    if isinstance(node, ast.Constant):
        return node.value
    return tuple(map(value_of, node.elts)) if isinstance(node, ast.Tuple) else "shop"


def remedies_in_source():
    for place, name, call in calls():
        if name in KINDS:
            keywords = {one.arg: value_of(one.value) for one in call.keywords if one.arg != "keep"}
            remedy = KINDS[name](*map(value_of, call.args), **keywords)
            if getattr(remedy, "setting", "") != "shop":  # the test of all settings covers these
                yield place, remedy


def parsed(remedy):
    return parser().parse_args(shlex.split(as_command(remedy).split("`")[1])[1:])


def test_every_remedy_in_the_source_is_worded_by_both_faces():
    found = dict(remedies_in_source())
    assert {type(remedy) for remedy in found.values()} == set(KINDS.values())
    flags = {flag for command in COMMANDS.values() for flag in command._option_string_actions}
    for place, remedy in found.items():
        if isinstance(remedy, UseOption):
            assert as_command(remedy).split()[-1].removesuffix(".") in flags, place
        else:
            assert parsed(remedy).command in COMMANDS, place
        assert not OF_A_TERMINAL.search(remedy.purpose + as_link(remedy, "shop")), place
        assert from_json(to_json([remedy])) == [remedy], place


def test_no_cause_in_the_source_names_a_flag_or_a_command():
    makes_message = re.compile(r"\w+Error|Diagnostic|combine|log\.(info|warning)")
    texts = [(place, text) for place, name, call in calls() if makes_message.fullmatch(name) for text in texts_in(call)]
    assert len(texts) > 300
    assert [(place, text) for place, text in texts if OF_A_TERMINAL.search(text)] == []


def texts_in(node):
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value
    elif not (isinstance(node, ast.Call) and ast.unparse(node.func) in KINDS):
        for child in ast.iter_child_nodes(node):
            yield from texts_in(child)


def test_every_setting_has_its_flag_and_every_link_leads_to_its_field(app, tab, name, watch):
    watch.edit()
    tab.goto(f"{app}/watches/{name}/edit")
    without_field = set()
    for setting, about in SETTINGS.items():
        remedy = SetSetting("mend it", setting, "7" if about.placeholder else "", name)
        assert getattr(parsed(remedy), setting) in ("7", ["7"], True)
        if link := re.search(f'href="/watches/{name}/edit(#\\w+)"', as_link(remedy)):
            assert tab.locator(link[1]).count() == 1, setting
        else:
            without_field.add(setting)
    assert without_field == {"source", "base_url", "settle", "ca_file", "report", "refetch_every", "below", "method"}


@pytest.mark.parametrize(
    ("remedy", "terminal", "in_app"),
    [
        (
            MORE,
            "To reach further, run `webdelta edit shop --max-pages 20`.",
            "To reach further, set “Most pages” to 20.",
        ),
        (
            SetSetting("drop it", "select", unset=True, keep=("ul li",)),
            "To drop it, run `webdelta edit NAME --unset select '--select=ul li'`.",
            "To drop it, change “Watch only these parts”.",
        ),
        (RunCommand("see", ("table", "shop")), "To see, run `webdelta table shop`.", "To see, open the watch's pages."),
        (RunCommand("undo", ("snapshot", "shop", "--undo")), "To undo, run `webdelta snapshot shop --undo`.", ""),
        (UseOption("date it", "at"), "To date it, use --at.", ""),
    ],
)
def test_each_face_has_its_own_words(remedy, terminal, in_app):
    error = pickle.loads(pickle.dumps(WebdeltaError(combine("It failed.", Diagnostic("Badly.", remedy)))))
    assert str(error) == f"It failed. Badly. {terminal}"
    assert as_text(error) == f"It failed. Badly. {in_app}".strip()


def test_a_message_is_escaped_and_a_reader_is_not_sent_to_the_settings():
    message = Diagnostic("<b> failed.", SetSetting("skip <i>", "exclude", "<u>"))
    assert re.findall(r"<(\w+)", as_html(message, "shop")) == ["code", "a"]
    assert as_html(message, "shop", is_editor=False) == "&lt;b&gt; failed."


def test_a_log_record_keeps_the_remedies_of_its_arguments():
    record = logging.makeLogRecord({"msg": "%d left. %s", "args": (2, WebdeltaError("It stopped.", MORE))})
    assert (of_record(record).cause, of_record(record).remedies) == ("2 left. It stopped.", (MORE,))


@pytest.mark.long
def test_a_hint_links_to_its_field(app, tab, sound, site, name, watch):
    site.pages = {"/": page("Start", links=["/a", "/b"]), "/a": page("A"), "/b": page("B")}
    watch.edit(max_pages=2)
    tab.goto(f"{app}/watches/{name}")
    tab.get_by_role("button", name="Check now").click()
    tab.get_by_text("What the check noticed").click()
    expect(tab.locator("main")).to_contain_text("To reach further, set “Most pages” to 4.")
    sound()
    tab.get_by_role("link", name="Most pages").last.click()
    expect(tab.get_by_label("Most pages")).to_be_in_viewport()


@pytest.mark.long
def test_stored_trouble_keeps_its_remedies_and_that_of_earlier_releases_still_shows(app, tab, cli, cypher, name, watch):
    watch.edit()
    store = "MATCH (w:Watch {name: $name}) SET w += $properties, w.failures = 1"
    cypher(store, name=name, properties=scheduler.trouble_properties(Diagnostic("It stopped.", MORE)))
    assert "It stopped. To reach further, run `webdelta edit shop --max-pages 20`." in cli("list")[1]
    for path in ("/", "/watches", f"/watches/{name}"):
        tab.goto(app + path)
        expect(tab.get_by_role("link", name="Most pages")).to_have_attribute("href", "/watches/shop/edit#max_pages")

    cypher(store, name=name, properties={"trouble": "Raise --max-size.", "trouble_remedies": None})
    tab.reload()
    expect(tab.locator(".trouble")).to_have_text("Raise --max-size.")
