// Elements, and a layered graph drawn with dagre. Text only ever goes in as text nodes.
import { dagre } from "./dagre.js";

export function el(tag, attributes = {}, ...children) {
  const svg = ["svg", "g", "rect", "path", "text", "marker", "circle", "title"].includes(tag);
  const node = svg ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...children.flat().filter((child) => child || child === 0));
  return node;
}

export const MARKS = { added: "+", removed: "−", modified: "~", moved: "→", unknown: "?", fold: "…" };
export const plural = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const ruler = document.createElement("canvas").getContext("2d");

function textWidth(text, size) {
  ruler.font = `${size}px ${getComputedStyle(document.body).fontFamily}`;
  return ruler.measureText(text).width;
}

// Break text into at most `most` lines of `width` pixels; what is left over becomes an ellipsis.
function wrap(text, width, size, most) {
  const lines = [];
  let rest = text.slice(0, 300).trim();
  while (rest && lines.length < most) {
    let end = rest.length;
    while (end > 1 && textWidth(rest.slice(0, end), size) > width) end = Math.min(end - 1, Math.floor(end * 0.95));
    const space = rest.lastIndexOf(" ", end);
    const last = lines.length === most - 1;
    // A long word widens its box, unless it is an address or a script with no spaces.
    const word = rest.slice(0, 2 * end).search(/ |$/);
    const joint = rest.slice(0, end).search(/[/_-][^/_-]*$/);
    if (end < rest.length) end = space > 0 ? space : joint > 0 ? joint + 1 : word < 2 * end ? word : end;
    lines.push(rest.slice(0, end) + (last && end < rest.length ? "…" : ""));
    rest = rest.slice(end).trim();
  }
  return lines;
}

// nodes: {id, kind, text, notes, hint, selected}; edges: {from, to, label, kind, id}.
// `pick` is called with the id of a node or edge that is clicked, or chosen with the keyboard.
export function drawGraph(nodes, edges, pick, { width = 170 } = {}) {
  const graph = new dagre.graphlib.Graph({ multigraph: true });
  graph.setGraph({ rankdir: "LR", nodesep: 9, edgesep: 9, ranksep: 48, marginx: 14, marginy: 14 });
  const keys = new Map(nodes.map((node, index) => [node.id, `n${index}`]));
  for (const node of nodes) {
    const lines = wrap(node.text, width, 13, 3).map((text) => [text, 13]);
    for (const note of node.notes || []) lines.push(...wrap(note, width, 11, 2).map((text) => [text, 11]));
    const indent = MARKS[node.kind] ? 26 : 10;
    const widest = Math.max(14, ...lines.map(([text, size]) => textWidth(text, size)));
    graph.setNode(keys.get(node.id), { lines, indent, width: widest + indent + 10, height: lines.length * 15 + 12 });
  }
  edges.forEach((edge, index) => {
    const lines = wrap(edge.label || "", width * 0.62, 11, 2);
    const size = { width: Math.max(1, ...lines.map((line) => textWidth(line, 11) + 6)), height: lines.length * 13 + 2 };
    graph.setEdge(keys.get(edge.from), keys.get(edge.to), { lines, labelpos: "c", ...size }, `e${index}`);
  });
  if (nodes.length) dagre.layout(graph);

  const button = (thing, label) => ({
    tabindex: 0,
    role: "button",
    "aria-label": label,
    "data-id": thing.id,
    onclick: () => pick(thing.id),
    onkeydown: (event) => ["Enter", " "].includes(event.key) && (event.preventDefault(), pick(thing.id)),
  });
  // An arrow runs level past all the labels of its layer, so that it crosses none of them.
  const room = {};
  for (const { x, width } of graph.edges().map((edge) => graph.edge(edge))) room[x] = Math.max(room[x] || 0, width);
  const arrows = [];
  const labels = [];
  edges.forEach((edge, index) => {
    const { points, lines, x, y, width, height } = graph.edge(keys.get(edge.from), keys.get(edge.to), `e${index}`);
    const [from, to] = [edge.from, edge.to].map((id) => graph.node(keys.get(id)));
    const way = to.x > from.x ? 1 : -1;
    const middle = points.slice(1, -1).flatMap((p) => (p.x === x ? [-1, 1].map((s) => ({ x: x + (s * way * room[x]) / 2, y })) : [p]));
    const stops = [{ x: from.x + (way * from.width) / 2, y: from.y }, ...middle, { x: to.x - (way * to.width) / 2, y: to.y }];
    const curves = stops.slice(1).map((p, i) => `C${(stops[i].x + p.x) / 2},${stops[i].y} ${(stops[i].x + p.x) / 2},${p.y} ${p.x},${p.y}`);
    arrows.push(el("path", { class: `edge ${edge.kind || ""}`, d: `M${stops[0].x},${stops[0].y}${curves.join("")}`, "marker-end": "url(#tip)" }));
    if (!lines.length) return;
    labels.push(
      el("g", { class: `label ${edge.kind || ""}`, ...(edge.id ? button(edge, edge.label) : {}) },
        el("title", {}, edge.label),
        el("rect", { x: x - width / 2, y: y - height / 2, width, height, rx: 3 }),
        lines.map((line, row) => el("text", { x, y: y - height / 2 + 11 + row * 13 }, line))));
  });
  const boxes = nodes.map((node) => {
    const { x, y, width, height, lines, indent } = graph.node(keys.get(node.id));
    const place = `translate(${x - width / 2},${y - height / 2})`;
    return el("g", { class: `node ${node.kind}${node.selected ? " selected" : ""}${node.minor ? " minor" : ""}`, transform: place, ...button(node, `${node.minor ? "minor, " : ""}${node.kind}: ${node.text}`) },
      el("title", {}, node.hint || node.text),
      el("rect", { width, height, rx: node.kind === "added" ? 13 : node.kind === "removed" ? 0 : 6 }),
      el("text", { class: "mark", x: 14, y: height / 2 + 5 }, MARKS[node.kind] || ""),
      lines.map(([text, size], row) => el("text", { class: size < 13 && "note", x: indent, y: 18 + row * 15 }, text)));
  });
  const size = { width: graph.graph().width || 1, height: graph.graph().height || 1 };
  const tip = el("marker", { id: "tip", viewBox: "0 0 8 8", refX: 7, refY: 4, markerWidth: 7, markerHeight: 7, orient: "auto", markerUnits: "userSpaceOnUse" }, el("path", { d: "M0,0L8,4L0,8z" }));
  return el("svg", { class: "graph", role: "group", viewBox: `0 0 ${size.width} ${size.height}`, ...size }, tip, arrows, labels, boxes);
}
