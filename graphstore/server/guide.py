"""The guide that Neo4j Browser opens with: the cookbook, a slide for each statement."""

from html import escape
from pathlib import Path

NAME = "webdelta.html"
# Browser runs this as it connects. Of several watches, that with the latest changes is the likeliest to be wanted.
CHOOSE_WATCH = (
    "param [{watch}] => { OPTIONAL MATCH (w:Watch)-[:HAS_SNAPSHOT]->(s) "
    "RETURN w.name AS watch ORDER BY s.added + s.removed + s.modified > 0 DESC, s.taken_at DESC LIMIT 1 }"
)


def cookbook() -> dict[str, str]:
    """Statements on `$watch`, by title."""
    recipes = Path(__file__).with_name("cookbook.cypher").read_text("utf-8").strip().split("\n\n")
    return {title.removeprefix("// "): text for title, text in (one.split("\n", 1) for one in recipes)}


def markup() -> str:
    start = [
        "<p>Each of the next slides has a question. Click its statement, and run it.</p>",
        "<p>They are about the watch that changed last. To see which that is, and the others:</p>",
        _runnable("MATCH (w:Watch) RETURN w.name AS name, w.name = $watch AS chosen ORDER BY name"),
        "<p>To choose another, put its name in here:</p>",
        _runnable(":param watch => 'NAME'"),
    ]
    slides = {"Your sites in webdelta": "".join(start)} | {title: _runnable(text) for title, text in cookbook().items()}
    body = "".join(
        f'<slide><div style="padding: 0 16px"><h3>{escape(title)}</h3>{content}</div></slide>'
        for title, content in slides.items()
    )
    return f'<article class="guide"><carousel class="deck container-fluid">{body}</carousel></article>'


def _runnable(statement: str) -> str:
    return f'<pre class="pre-scrollable code runnable">{escape(statement)}</pre>'
