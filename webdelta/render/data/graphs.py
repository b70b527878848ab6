"""A table or a delta as one graph of pages, for other programs."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

from graphstore.records import WebTuple
from webdelta.text import xml_text
from webdelta_errors import WebdeltaError


@dataclass
class PageGraph:
    """Pages and links with text attributes, for GraphML, NetworkX and py2neo."""

    pages: dict[str, dict[str, str]] = field(default_factory=dict)  # attributes, by URL
    links: dict[tuple[str, str], dict[str, str]] = field(default_factory=dict)

    def graphml(self) -> str:
        return "\n".join(self._graphml())

    def networkx(self) -> Any:
        graph = _extra("networkx").DiGraph()
        graph.add_nodes_from(self.pages.items())
        graph.add_edges_from((*pair, attributes) for pair, attributes in self.links.items())
        return graph

    def py2neo(self) -> Any:
        """A Subgraph, or None if there are no pages: py2neo has no empty one."""
        py2neo, nodes = _extra("py2neo"), {}
        for url, page in self.pages.items():
            nodes[url] = py2neo.Node("Page", *[page["change"].title()] if "change" in page else [], url=url, **page)
        links = [py2neo.Relationship(nodes[a], "LINKS_TO", nodes[b], **link) for (a, b), link in self.links.items()]
        return py2neo.Subgraph(nodes.values(), links) if nodes else None

    def _graphml(self) -> Iterator[str]:
        def data(kind: str, attributes: dict[str, str]) -> str:
            return "".join(f'<data key="{kind}_{name}">{xml_text(text)}</data>' for name, text in attributes.items())

        yield '<?xml version="1.0" encoding="UTF-8"?>\n<graphml xmlns="http://graphml.graphdrawing.org/xmlns">'
        for kind, items in (("node", self.pages.values()), ("edge", self.links.values())):
            for name in sorted({name for attributes in items for name in attributes}):
                yield f'<key id="{kind}_{name}" for="{kind}" attr.name="{name}" attr.type="string"/>'
        yield '<graph edgedefault="directed">'
        for url, page in self.pages.items():
            yield f'<node id="{xml_text(url)}">{data("node", page)}</node>'
        for (source, target), link in self.links.items():
            yield f'<edge source="{xml_text(source)}" target="{xml_text(target)}">{data("edge", link)}</edge>'
        yield "</graph>\n</graphml>"


def table_graph(tuples: Iterable[tuple[WebTuple, dict[str, str]]]) -> PageGraph:
    """Each tuple comes with its pages' titles."""
    graph = PageGraph()
    for one, titles in tuples:
        for url in one.pages:
            page = graph.pages.setdefault(url, {"title": titles[url], "variables": ""})
            names = (name for name, bound in one.bindings.items() if bound == url)
            page["variables"] = " ".join(sorted({*page["variables"].split(), *names}))
        graph.links |= {(link.source, link.target): {"label": link.label} for link in one.links}
    return graph


def _extra(name: str) -> Any:
    try:
        return import_module(name)
    except ImportError:
        raise WebdeltaError(f"This needs `pip install {name}` (the extra `{name}`).") from None
