// Keep a query's drawing and its text in step. The server does the translating, so there is one grammar.
import { drawGraph, el, plural } from "/viewer/graph.js";
import { api, WATCH } from "./api.js";
import { forget } from "./forms.js";
import { edgePanel, pagePanel } from "./panel.js";

const $ = (id) => document.getElementById(id);
let drawing = { pages: [], links: [], edges: [], settings: [] };
let problem = null;
let counts = {};
let turn = 0;
let pending = Promise.resolve();

const editor = {
  selected: null,
  edited(rebuild) {
    if (rebuild) showPanel();
    translate("drawing", drawing, (draft) => (($("text").value = draft.query), $("save").dispatchEvent(new Event("written"))));
  },
  join(source, target) {
    drawing.edges.push({ source, target, link: "", least: 1, most: 1, alternative: 1 });
    editor.selected = `edge ${drawing.edges.length - 1}`;
    editor.edited(true);
  },
};

// An answer that a newer edit has overtaken is dropped.
function translate(kind, body, apply) {
  const mine = ++turn;
  counts = {};
  $("counts").textContent = "";
  draw();
  pending = api(`/drafts/${kind}`, body).then((draft) => mine === turn && (apply(draft), showProblem(draft.error)), showProblem);
}

function takeDrawing(draft) {
  drawing = draft.drawing || drawing;
  // A change to the drawing would write over the lines that it does not have.
  const isLocked = !draft.drawing && Boolean($("text").value.trim());
  if (!draft.drawing && !isLocked) drawing = { pages: [], links: [], edges: [], settings: [] };
  for (const id of ["add", "canvas", "panel"]) $(id).inert = isLocked;
  $("locked").hidden = !isLocked;
  showPanel();
}

function showProblem(found) {
  problem = found;
  const line = found?.line && `Line ${found.line}, column ${found.column}\n${$("text").value.split("\n")[found.line - 1]}\n${" ".repeat(found.column - 1)}^\n`;
  $("error").hidden = !found;
  $("error").textContent = found ? (line || "") + found.message : "";
  draw();
}

function draw() {
  const wrong = (id) => problem?.part && problem.part === id;
  const written = (test) => `${test.attribute} ${test.operator} ${test.values.join(", ")}`;
  const isAbsent = (name) => drawing.edges.some((edge) => edge.negated && edge.target === name);
  const nodes = drawing.pages.map(({ name, tests }) => ({
    id: name,
    kind: wrong(name) ? "trouble" : isAbsent(name) ? "removed" : "variable",
    text: name in counts ? `${name}: ${plural(counts[name], "page")}` : isAbsent(name) ? `no ${name}` : name,
    notes: [...tests.map(written), ...(wrong(name) ? [problem.message] : [])],
    selected: editor.selected === name,
  }));
  $("recipes").hidden = Boolean(nodes.length || $("text").value.trim());
  const several = drawing.edges.some((edge) => edge.alternative > 1);
  const edges = drawing.edges.map((edge, index) => {
    const id = `edge ${index}`;
    const hops = edge.least === edge.most ? plural(edge.most, "link") : `${edge.least} to ${edge.most} links`;
    const kind = wrong(id) || wrong(edge.link) ? "trouble" : editor.selected === id ? "variable" : edge.negated ? "removed" : "";
    return { id, from: edge.source, to: edge.target, kind, label: `${several ? `(${edge.alternative}) ` : ""}${edge.negated ? "NOT " : ""}${edge.link} ${hops}`.trim() };
  });
  const pick = (id) => ((editor.selected = id), draw(), showPanel(), $("panel").querySelector("input")?.focus());
  $("canvas").replaceChildren(nodes.length ? drawGraph(nodes, edges, pick, { width: 220 }) : el("p", { class: "quiet" }, "Add a page to begin. The first is where the crawl starts."));
}

function showPanel() {
  const page = drawing.pages.find((one) => one.name === editor.selected);
  const edge = drawing.edges.find((_, index) => `edge ${index}` === editor.selected);
  const hint = [el("p", { class: "quiet" }, "Click a page or a link of the drawing to change it.")];
  $("panel").replaceChildren(...(page ? pagePanel(drawing, page, editor) : edge ? edgePanel(drawing, edge, editor) : hint));
}

$("add").addEventListener("click", () => {
  const taken = [...drawing.pages, ...drawing.links].map((variable) => variable.name);
  const name = [..."abcdfghjk", `v${taken.length}`].find((one) => !taken.includes(one));
  drawing.pages.push({ name, tests: drawing.pages.length ? [] : [{ attribute: "url", operator: "EQUALS", values: [""] }] });
  editor.selected = name;
  editor.edited(true);
});

let dragged = null;
const pageAt = (event) => document.elementFromPoint(event.clientX, event.clientY)?.closest(".node")?.dataset.id;
$("canvas").addEventListener("pointerdown", (event) => (dragged = pageAt(event)));
$("canvas").addEventListener("pointerup", (event) => dragged && pageAt(event) && pageAt(event) !== dragged && editor.join(dragged, pageAt(event)));

$("text").addEventListener("input", () => translate("text", { query: $("text").value }, takeDrawing));

// A recipe is offered only while it would write over nothing.
for (const button of document.querySelectorAll("[data-recipe]")) {
  button.addEventListener("click", () => {
    $("text").value = button.dataset.recipe;
    $("text").dispatchEvent(new Event("input", { bubbles: true }));
  });
}

$("preview")?.addEventListener("click", async () => {
  await pending;
  const mine = turn;
  $("counts").textContent = "Matching…";
  const preview = await api(`/watches/${$("against").value}/preview`, { query: $("text").value }).catch(showProblem);
  if (mine !== turn) return;
  counts = preview?.pages || {};
  const unseen = preview?.unseen ? ` It would also ask for ${plural(preview.unseen, "page")} that the snapshot does not have.` : "";
  $("counts").textContent = preview ? `In the newest snapshot: ${Object.entries(counts).map(([name, count]) => `${name} matches ${count}`).join(", ")}.${unseen}` : "";
  draw();
});

$("save").addEventListener("submit", async (event) => {
  event.preventDefault();
  await pending;
  if (problem?.part) return $("error").scrollIntoView({ block: "nearest" });
  const path = `/watches/${encodeURIComponent($("name").value)}`;
  const revision = Number($("save").dataset.revision) || null;
  api(path, { query: $("text").value, replace: Boolean(WATCH), revision }, "PUT").then(() => (forget($("save")), location.assign(path)), showProblem);
});

showPanel();
if ($("text").value) translate("text", { query: $("text").value }, takeDrawing);
else draw();
