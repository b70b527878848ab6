// The delta viewer, in the report and in the web app.
import { deltaNotes, mark, pageDetail, titleOf } from "./detail.js";
import { drawGraph, el, plural } from "./graph.js";

const LISTED = 300;
const DRAWN = 40;
const TABLES = { plus: "Delta+", minus: "Delta−", modified: "Delta-M" };

export function showDelta(root, data, extras = () => null) {
  const state = { side: "both", table: "graph", tuple: 0, search: "", hidden: new Set(), variable: "", selected: null, open: new Set(), listed: LISTED, minor: false, zoom: null };
  const { pages } = data;
  const order = (i) => (pages[i].siteWideOnly ? 2 : pages[i].why ? 1 : 0);
  const changed = [...pages.keys()].filter((i) => pages[i].change).sort((a, b) => order(a) - order(b));
  const labels = new Map(data.links.map(([a, b, old, now]) => [`${a} ${b}`, [old, now]]));
  const list = el("ul", { class: "pages", "aria-label": "Changed pages" });
  const canvas = el("div", { class: "canvas" });
  const stepper = el("div", { class: "stepper" });
  const detail = el("aside", { class: "detail", "aria-label": "Page", tabindex: -1, hidden: true });
  const set = (changes) => (Object.assign(state, changes), render());

  const onSide = (page) => page.change !== { old: "added", new: "removed" }[state.side];
  function passes(index) {
    const page = pages[index];
    const found = `${page.title} ${page.url}`.toLowerCase().includes(state.search);
    const hidden = state.hidden.has(page.change) || state.hidden.has(page.kind);
    return found && onSide(page) && !hidden && (!state.variable || page.variables.includes(state.variable));
  }

  function select(index) {
    const before = state.selected;
    set({ selected: index });
    if (index === null) return canvas.querySelector(`[data-id="${before}"]`)?.focus();
    canvas.querySelector(".selected")?.scrollIntoView({ block: "nearest", inline: "nearest" });
    detail.focus({ preventScroll: true });
  }

  function pageNode(index, notes = []) {
    const page = pages[index];
    return { id: index, kind: page.kind, text: titleOf(page), hint: page.url, notes, selected: index === state.selected };
  }

  function edge(from, to, [old, now]) {
    const label = state.side === "old" ? old : state.side === "new" ? now : old && now && old !== now ? `${old} → ${now}` : (now ?? old);
    return label == null ? [] : [{ from, to, label, kind: old == null ? "added" : now == null ? "removed" : "" }];
  }

  const members = (item) => (typeof item === "number" ? [item] : (item.members ??= item.inside.flatMap(members)));

  // The whole delta: its top folds and pages, with the folds that were opened replaced by what they hold.
  function deltaGraph(shown) {
    const folds = [];
    const routes = state.selected === null ? [] : [pages[state.selected].route];
    const narrowed = shown.size <= DRAWN && shown.size < changed.length;
    (function add(items, path) {
      items.forEach((item, place) => {
        const inside = members(item).filter((index) => shown.has(index));
        if (!inside.length) return;
        if (typeof item === "number") return routes.push(pages[item].route);
        const id = `${path}.${place}`;
        if (narrowed || state.open.has(id)) return add(item.inside, id);
        folds.push({ id, kind: "fold", text: item.label, notes: [`${plural(inside.length, "page")}; click to unfold`], under: item.route.at(-1) });
        routes.push(item.route);
      });
    })(data.top, "fold");
    const drawn = new Set(routes.flat().filter((index) => onSide(pages[index])));
    const pairs = new Set(routes.flatMap((route) => route.slice(1).map((to, i) => `${route[i]} ${to}`)));
    const edges = [...pairs].flatMap((pair) => edge(...pair.split(" ").map(Number), labels.get(pair)));
    edges.push(...folds.map((fold) => ({ from: fold.under, to: fold.id })));
    const nodes = [...[...drawn].map((index) => pageNode(index)), ...folds];
    return [nodes, edges.filter((one) => drawn.has(one.from) && (drawn.has(one.to) || typeof one.to === "string"))];
  }

  function tupleGraph(pair) {
    const sides = pair.map((one, i) => (pair[1 - i] && state.side === ["new", "old"][i] ? null : one));
    const links = new Map();
    sides.forEach((one, i) => one?.links.forEach(([a, b, label]) => links.set(`${a} ${b}`, Object.assign(links.get(`${a} ${b}`) || [null, null], { [i]: label }))));
    const bindings = sides.flatMap((one) => Object.entries(one?.bindings || {}));
    const indexes = new Set([...bindings.map(([, index]) => index), ...[...links.keys()].flatMap((key) => key.split(" ").map(Number))]);
    const names = (index) => [...new Set(bindings.filter(([, bound]) => bound === index).map(([name]) => name))];
    const edges = [...links].map(([key, [old, now]]) => {
      const [from, to] = key.split(" ").map(Number);
      return { from, to, label: now ?? old, kind: !sides[0] || !sides[1] ? "" : old === null ? "added" : now === null ? "removed" : "" };
    });
    return [[...indexes].map((index) => pageNode(index, names(index).map((name) => `bound to ${name}`))), edges];
  }

  function advice() {
    if (changed.length) return "No page matches the search and filters.";
    const first = data.sides[0].number === data.sides[1].number;
    return `${first ? "There is only this snapshot, so there is nothing to compare yet." : "No relevant page changed between these snapshots."} Take another with “webdelta snapshot ${data.watch}”${first ? "" : ", or compare with an earlier one"}.`;
  }

  function renderGraph(shown) {
    const holds = (one) => one && [...Object.values(one.bindings), ...one.links.map(([from]) => from)].some((index) => shown.has(index));
    const tuples = state.table === "graph" ? null : data.tuples[state.table].filter((pair) => pair.some(holds));
    const place = tuples && Math.max(0, Math.min(state.tuple, tuples.length - 1));
    const [nodes, edges] = !tuples ? deltaGraph(shown) : tuples.length ? tupleGraph(tuples[place]) : [[], []];
    const step = (by, text) => el("button", { id: `step${by}`, disabled: !tuples[place + by], onclick: () => set({ tuple: place + by }) }, text);
    stepper.replaceChildren(
      ...(tuples?.length ? [step(-1, "Previous"), el("span", { role: "status" }, `Tuple ${place + 1} of ${data.moreTuples.includes(state.table) ? "the first " : ""}${tuples.length}`), step(1, "Next")] : []),
      ...(!tuples && state.open.size ? [el("button", { onclick: () => set({ open: new Set() }) }, "Fold again")] : []));
    if (!nodes.length) return canvas.replaceChildren(el("p", { class: "empty" }, tuples && shown.size ? "No tuple here." : advice()));
    const svg = drawGraph(nodes, edges, (id) => (typeof id === "number" ? select(id) : set({ open: state.open.add(id) })));
    const { width, height } = svg.viewBox.baseVal;
    // Fit the width, but never shrink the labels beyond reading.
    state.scale = state.zoom ?? Math.max(0.8, Math.min(1.1, (canvas.clientWidth - 20) / width));
    svg.setAttribute("width", width * state.scale);
    svg.setAttribute("height", height * state.scale);
    const { scrollLeft, scrollTop } = canvas;
    canvas.replaceChildren(svg);
    canvas.scrollTo(scrollLeft, scrollTop);
  }

  function render() {
    const focused = document.activeElement?.id;
    const shown = changed.filter(passes);
    detail.hidden = state.selected === null;
    detail.replaceChildren(...(detail.hidden ? [] : pageDetail(data, state.selected, select, extras)));
    // Minor changes fold into one line, unless they are few, asked for, or all that there is.
    const major = shown.filter((index) => !pages[index].why);
    const listed = state.minor || state.search || !major.length || shown.length - major.length <= 3 ? shown : major;
    list.replaceChildren(
      ...listed.slice(0, state.listed).map((index) =>
        el("li", {}, el("button", { "aria-current": index === state.selected && "true", title: pages[index].url, onclick: () => select(index) },
          mark(pages[index].kind), el("span", {}, titleOf(pages[index]), pages[index].excerpt && el("span", { class: "excerpt" }, pages[index].excerpt)),
          el("small", {}, pages[index].siteWideOnly ? "site-wide" : pages[index].why ? "minor" : pages[index].kind)))),
      ...(listed.length < shown.length ? [el("li", {}, el("button", { class: "quiet", onclick: () => set({ minor: true }) }, data.minor))] : []),
      ...(listed.length > state.listed ? [el("li", {}, el("button", { onclick: () => set({ listed: state.listed + LISTED }) }, `Show more of ${listed.length}`))] : []));
    for (const button of root.querySelectorAll("[data-choice]")) {
      const [name, value] = button.dataset.choice.split(" ");
      button.setAttribute("aria-pressed", name === "hidden" ? !state.hidden.has(value) : state[name] === value);
    }
    renderGraph(new Set(shown));
    if (focused) document.getElementById(focused)?.focus();
  }

  const choices = (name, label, options) =>
    el("div", { class: "choices", role: "group", "aria-label": label }, Object.entries(options).map(([value, text]) =>
      el("button", { "data-choice": `${name} ${value}`, onclick: () => set({ [name]: value, tuple: 0 }) }, text)));
  const counts = ["added", "removed", "modified", "moved", "unknown"].map((kind) => {
    const count = changed.filter((i) => (kind === "moved" ? pages[i].kind === kind && pages[i].change === "added" : pages[i].change === kind)).length;
    const toggle = () => (state.hidden.delete(kind) || state.hidden.add(kind), render());
    return (count > 0 || !["moved", "unknown"].includes(kind)) &&
      el("button", { class: `count ${kind}`, "data-choice": `hidden ${kind}`, title: "Show or hide these", onclick: toggle }, mark(kind), `${count.toLocaleString("en")} ${kind}`);
  });
  const variables = [...new Set(pages.flatMap((page) => page.variables))].sort();
  const tables = Object.entries(TABLES).map(([name, text]) => [name, `${text} ${data.tuples[name].length}${data.moreTuples.includes(name) ? "+" : ""}`]);
  const zoom = (by, text, label) => el("button", { "aria-label": label, onclick: () => set({ zoom: state.scale * by }) }, text);
  const [old, now] = data.sides.map((side) => `${side.number} (${[side.tag, side.when].filter(Boolean).join(", ")})`);
  root.className = "viewer";
  root.replaceChildren(
    el("header", {},
      el("div", {}, el("h1", {}, data.watch), el("p", { class: "quiet" }, `Snapshot ${old} → ${now}`,
        data.edited && ". It crosses an edit of the watch", data.baseline > 0 && `. ${plural(data.baseline, "baseline page")}`)),
      el("div", { class: "counts" }, counts)),
    el("section", { class: "side" },
      el("div", { class: "tools" },
        el("input", { type: "search", placeholder: "Search pages", "aria-label": "Search pages", oninput: (event) => set({ search: event.target.value.toLowerCase().trim() }) }),
        el("select", { "aria-label": "Variable", onchange: (event) => set({ variable: event.target.value }) },
          el("option", { value: "" }, "Any variable"), variables.map((name) => el("option", {}, name)))),
      el("div", { class: "notes" }, deltaNotes(data)), list),
    el("section", { class: "stage" },
      el("div", { class: "tools" },
        choices("table", "What to draw", { graph: "Graph", ...Object.fromEntries(tables) }),
        choices("side", "Snapshot", { old: "Old", both: "Both", new: "New" }),
        stepper, el("div", { class: "choices zoom" }, zoom(0.8, "−", "Zoom out"), zoom(1.25, "+", "Zoom in"))),
      canvas),
    detail);
  root.addEventListener("keydown", (event) => event.key === "Escape" && state.selected !== null && select(null));
  render();
}
