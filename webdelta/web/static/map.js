// The map of a site on one date. The page's address holds the date and the section.
import { el, MARKS, plural } from "/viewer/graph.js";
import { api, WATCH } from "./api.js";
import { place } from "./springs.js";

const $ = (id) => document.getElementById(id);
const [WIDTH, HEIGHT] = [1160, 640];
const MOST_LINES = 1500;
const places = new Map();
let turn = 0;

function go(changes) {
  const asked = new URLSearchParams(location.search);
  for (const [name, value] of Object.entries(changes)) asked[value ? "set" : "delete"](name, value);
  history.pushState(null, "", `?${asked}`);
  show();
}

async function show() {
  const [mine, asked, dates] = [++turn, new URLSearchParams(location.search), $("at")];
  dates.value = asked.get("at") || dates.options[dates.length - 1].value;
  if (Number(asked.get("since")) >= Number(dates.value)) asked.delete("since");
  $("since").value = asked.get("since") || "";
  $("earlier").disabled = dates.selectedIndex <= 0;
  $("later").disabled = dates.selectedIndex === dates.length - 1;
  $("section").textContent = asked.get("section");
  $("whole").hidden = !asked.get("section");
  $("graphml").search = `${asked}&format=graphml`;
  const map = await api(`/watches/${WATCH}/map?${asked}`).catch((error) => ({ error }));
  if (mine !== turn) return;
  $("summary").textContent = map.error ? map.error.message : summary(map.nodes);
  $("map").replaceChildren(map.error ? "" : drawing(map));
}

function summary(nodes) {
  const counts = {};
  for (const node of nodes) for (const [kind, count] of Object.entries(node.changes)) counts[kind] = (counts[kind] || 0) + count;
  const pages = nodes.reduce((sum, node) => sum + node.pages, 0) - (counts.removed || 0);
  return [plural(pages, "page"), ...Object.entries(counts).map(([kind, count]) => `${count.toLocaleString("en")} ${kind}`)].join(", ");
}

function drawing({ nodes, links, old, new: now }) {
  for (const node of nodes) Object.assign(node, places.get(node.id), { r: 4 + 1.5 * Math.log2(node.pages) + (node.kind ? 2 + node.importance ** 2 / 750 : 0) });
  // Titles that all start alike would tell nothing apart.
  const namesakes = Object.groupBy(nodes, (node) => short(node.title));
  for (const node of nodes) node.name = node.title && namesakes[short(node.title)].length === 1 ? node.title : node.path.replace(/^.+(.{25})$/, "…$1");
  const lines = links.toSorted((a, b) => b[2] - a[2]).slice(0, MOST_LINES);
  place(nodes, lines, WIDTH, HEIGHT);
  places.clear();
  for (const { id, x, y } of nodes) places.set(id, { x, y });
  const paths = lines.map(([a, b, count]) =>
    el("path", { d: `M${nodes[a].x},${nodes[a].y}L${nodes[b].x},${nodes[b].y}`, "stroke-width": 1 + Math.log10(count) / 2 }));
  const named = withRoomForNames(nodes);
  const spots = nodes.map((node, index) => {
    const page = new URLSearchParams(node.kind ? { url: node.id, old, new: now } : { url: node.id, at: now });
    const open = () => (node.pages > 1 ? go({ section: node.id }) : location.assign(`/watches/${WATCH}/${node.kind ? "read" : "dated"}?${page}`));
    const light = (isOn) => () => lines.forEach(([a, b], n) => paths[n].classList.toggle("lit", isOn && (a === index || b === index)));
    const about = `${node.title || node.path}: ${node.pages > 1 ? summary([node]) : node.kind || "unchanged"}`;
    return el("g", {
      class: `spot ${node.kind || "unchanged"}${node.is_minor ? " minor" : ""}${node.pages > 1 ? " section" : ""}`,
      transform: `translate(${node.x},${node.y})`, tabindex: 0, role: "link", "aria-label": about,
      onclick: open, onkeydown: (event) => event.key === "Enter" && open(),
      onpointerenter: light(true), onpointerleave: light(false), onfocus: light(true), onblur: light(false),
    }, el("title", {}, about), el("circle", { r: node.r }), el("text", { class: "sign", y: 4 }, MARKS[node.kind]),
    el("text", { class: named.has(node) ? "name" : "name crowded", y: node.r + 12 }, short(node.name)));
  });
  return el("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "group" }, el("g", { class: "lines" }, paths), spots);
}

const short = (name) => (name.length > 26 ? `${name.slice(0, 25)}…` : name);

// The largest nodes are named first. The others show their names under the pointer.
function withRoomForNames(nodes) {
  const taken = nodes.map(({ x, y, r }) => ({ x, y, width: 2 * r, height: 2 * r }));
  const overlaps = (a, b) => 2 * Math.abs(a.x - b.x) < a.width + b.width && 2 * Math.abs(a.y - b.y) < a.height + b.height;
  return new Set(nodes.toSorted((a, b) => b.r - a.r).filter((node) => {
    const box = { x: node.x, y: node.y + node.r + 8, width: 6.2 * short(node.name).length, height: 13 };
    return !taken.some((other) => overlaps(box, other)) && taken.push(box);
  }));
}

$("at").addEventListener("change", () => go({ at: $("at").value }));
$("since").addEventListener("change", () => go({ since: $("since").value }));
$("whole").addEventListener("click", () => go({ section: "" }));
for (const [id, by] of [["earlier", -1], ["later", 1]]) $(id).addEventListener("click", () => go({ at: $("at").options[$("at").selectedIndex + by].value }));
addEventListener("popstate", show);
show();
