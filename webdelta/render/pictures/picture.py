"""A small labelled graph, and the formats that it can be pasted in."""

import re
from dataclasses import dataclass, field

from cypher.model import Query
from webdelta.render.data.graphs import PageGraph
from webdelta.render.pictures.boxes import STYLES, Box
from webdelta.render.pictures.svg import svg
from webdelta.text import clipped, counted, safe

MAX_TUPLES = 60


@dataclass
class Picture:
    """Boxes and labelled arrows, which can be written as SVG, DOT or Mermaid."""

    title: str
    boxes: dict[str, Box] = field(default_factory=dict)
    arrows: dict[tuple[str, str], str] = field(default_factory=dict)  # by the keys of two boxes, a label

    def svg(self) -> str:
        return svg(self.title, list(self.boxes.values()), self.numbered_arrows())

    def dot(self) -> str:
        def quoted(lines: list[str]) -> str:
            return (
                '"' + r"\n".join(re.sub(r'["\\]', r"\\\g<0>", safe(line)).replace("&", "&amp;") for line in lines) + '"'
            )

        lines = ["digraph {", f"  label={quoted([self.title])}; labelloc=t; rankdir=LR; fontname=Helvetica;"]
        lines.append("  node [shape=box, fontname=Helvetica]; edge [fontname=Helvetica, fontsize=10];")
        for number, box in enumerate(self.boxes.values()):
            _, fill, stroke, dashed = STYLES[box.kind]
            outline = "rounded,dashed" if dashed else "rounded"
            style = f'style="filled,{outline}", fillcolor="{fill}", color="{stroke}"'
            lines.append(f"  n{number} [label={quoted(box.text)}, {style}];")
        lines += [f"  n{a} -> n{b} [label={quoted([label])}];" for a, b, label in self.numbered_arrows()]
        return "\n".join([*lines, "}"])

    def mermaid(self) -> str:
        def quoted(lines: list[str]) -> str:
            # Only letters, digits and spaces stand for themselves, so nothing can be taken for syntax or HTML.
            return (
                '"' + "<br>".join(re.sub(r"[^\w ]|_", lambda m: f"#{ord(m[0])};", safe(line)) for line in lines) + '"'
            )

        lines = ["flowchart LR"]
        lines += [f"  n{number}[{quoted(box.text)}]:::{box.kind}" for number, box in enumerate(self.boxes.values())]
        lines += [f"  n{a} -->{f'|{quoted([label])}|' if label else ''} n{b}" for a, b, label in self.numbered_arrows()]
        for kind in sorted({box.kind for box in self.boxes.values()}):
            _, fill, stroke, dashed = STYLES[kind]
            dashes = ",stroke-dasharray:4" if dashed else ""
            lines.append(f"  classDef {kind} fill:{fill},stroke:{stroke},color:#1f2328{dashes}")
        return "\n".join(lines)

    def numbered_arrows(self) -> list[tuple[int, int, str]]:
        numbers = {key: number for number, key in enumerate(self.boxes)}
        return [(numbers[a], numbers[b], clipped(label, 60)) for (a, b), label in self.arrows.items()]


def page_box(title: str, url: str, kind: str) -> Box:
    return Box([clipped(title, 48) or clipped(url, 48, keep_end=True)], kind)


def table_picture(title: str, graph: PageGraph) -> Picture:
    picture = Picture(title)
    for url, page in sorted(graph.pages.items()):
        names = ", ".join(page["variables"].split())
        text = f"{names}: {page['title'] or url}" if names else page["title"]
        picture.boxes[url] = page_box(text, url, "bound" if names else "unchanged")
    picture.arrows = {pair: clipped(link["label"], 28) for pair, link in graph.links.items()}
    return picture


def query_picture(query: Query) -> Picture:
    def tests(variable: str) -> list[str]:
        return [clipped(str(predicate).removeprefix(variable), 70) for predicate in query.about(variable)]

    picture = Picture(" OR ".join(map(str, query.alternatives)))
    picture.boxes = {name: Box([name, *tests(name)], "bound") for name in query.variables}
    picture.boxes |= {name: Box([f"no {name}", *tests(name)], "unchanged") for name in query.absent}
    for number, option in enumerate(query.alternatives, 1):
        for edge in option.edges:
            hops = counted(edge.most, "link") if edge.least == edge.most else f"{edge.least} to {edge.most} links"
            alternative = f"({number})" if len(query.alternatives) > 1 else ""
            label = " ".join(filter(None, (alternative, "NOT" * edge.negated, edge.link, hops)))
            earlier = picture.arrows.get((edge.source, edge.target))
            picture.arrows[edge.source, edge.target] = f"{earlier}; {label}" if earlier else label
    picture.boxes |= {name: Box([f"link {name}", *tests(name)], "unchanged") for name in query.links}
    return picture
