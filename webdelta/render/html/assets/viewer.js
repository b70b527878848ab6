// The delta viewer, in the report and in the web app.
import { deltaNotes, excerpt, isCut, mark, pageDetail, titleOf } from "./detail.js";
import { drawGraph, el, plural } from "./graph.js";

const LISTED = 300;
const DRAWN = 40;
const TABLES = { plus: "Delta+", minus: "Delta−", modified: "Delta-M" };

// What a search looks through, besides the title and the URL.
function changedText(page) {
  const edits = (page.edits || []).map(([, before, deleted, inserted, after]) => [deleted, inserted].map((text) => text && `${before} ${text} ${after}`));
  return [...edits, ...(page.links || []).map((link) => link.slice(1, 4))].flat().join("\n").toLowerCase();
}

// `host` says how to get what `data` lacks, which differs between a file and the app. Each of these gives nodes:
// nextSnapshot(), wholeChange(page), restOfTuples(loaded, takeData), and perhaps pageLinks(page) and silencing(edit).
export function showDelta(root, data, host) {
  const state = { side: "both", table: "graph", tuple: 0, search: "", hidden: new Set(), variable: "", selected: null, fromList: false, open: new Set(), listed: LISTED, minor: false, zoom: null };
  let { pages } = data;
  const order = (i) => (pages[i].siteWideOnly ? 2 : pages[i].why ? 1 : 0);
  const changed = [...pages.keys()].filter((i) => pages[i].change).sort((a, b) => order(a) - order(b) || (pages[b].importance ?? 0) - (pages[a].importance ?? 0));
  const labels = new Map(data.links.map(([a, b, old, now]) => [`${a} ${b}`, [old, now]]));
  const texts = new Map();
  const cut = changed.filter((index) => isCut(pages[index])).length;
  const unsearched = el("p", { class: "quiet caveat", hidden: true }, `Only part of the changed text of ${plural(cut, "page")} is here to search.`);
  const missing = el("p", { class: "quiet caveat" });
  const list = el("ul", { class: "pages", "aria-label": "Changed pages" });
  const canvas = el("div", { class: "canvas" });
  const stepper = el("div", { class: "stepper" });
  const detail = el("aside", { class: "detail", "aria-label": "Page", tabindex: 0, hidden: true });
  const set = (changes) => (Object.assign(state, changes), render());

  const onSide = (page) => page.change !== { old: "added", new: "removed" }[state.side];
  function passes(index) {
    const page = pages[index];
    if (state.search && !texts.has(index)) texts.set(index, `${page.title} ${page.url}\n`.toLowerCase() + changedText(page));
    const found = !state.search || texts.get(index).includes(state.search);
    const hidden = state.hidden.has(page.kind);
    return found && onSide(page) && !hidden && (!state.variable || page.variables.includes(state.variable));
  }

  // Closing the panel gives the focus back to the page, in the list or the graph, whichever it was opened from.
  function select(index) {
    const before = state.selected;
    if (index !== null && !detail.contains(document.activeElement)) state.fromList = list.contains(document.activeElement);
    const hash = index === null ? "" : `#${new URLSearchParams({ page: pages[index].url })}`;
    history.replaceState(null, "", location.href.split("#")[0] + hash);
    detail.hidden = index === null;
    detail.replaceChildren(...(detail.hidden ? [] : pageDetail(data, index, select, state.search, host)));
    detail.scrollTo(0, 0);
    set({ selected: index });
    if (index === null) {
      const [listed, drawn] = [list, canvas].map((part) => part.querySelector(`[data-id="${before}"]`));
      return ((state.fromList && listed) || drawn || listed || search).focus();
    }
    canvas.querySelector(".selected")?.scrollIntoView({ block: "nearest", inline: "nearest" });
    detail.focus({ preventScroll: true });
  }

  function followAddress() {
    const url = new URLSearchParams(location.hash.slice(1)).get("page");
    const index = pages.findIndex((page) => page.url === url);
    if (index >= 0) select(index);
    else if (!location.hash && state.selected !== null) select(null);
  }

  // The control that was used is gone afterwards, so the focus goes to the first thing that took its place.
  function reveal(changes, within) {
    const things = () => [...within.querySelectorAll("[data-id]")];
    const before = new Set(things().map((thing) => thing.dataset.id));
    set(changes);
    const fresh = things().filter((thing) => !before.has(thing.dataset.id));
    (fresh.find((thing) => !thing.matches(".unchanged")) || fresh[0] || things()[0])?.focus();
  }

  // More tuples bring more unchanged pages. Changed pages, and those on their routes, keep their places.
  function takeData(more) {
    const url = pages[state.selected]?.url;
    data = more;
    pages = more.pages;
    if (url) select(pages.findIndex((page) => page.url === url));
    else render();
    (stepper.querySelector("button:enabled") || root.querySelector(`[data-choice="table ${state.table}"]`)).focus();
  }

  function pageNode(index, notes = []) {
    const page = pages[index];
    return { id: index, kind: page.kind, text: titleOf(page), hint: page.url, notes: page.why ? ["minor", ...notes] : notes, minor: Boolean(page.why), selected: index === state.selected };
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
    return [first ? "Both sides are the same snapshot, so there is nothing to compare. " : "No relevant page changed between these snapshots. ", ...host.nextSnapshot()];
  }

  function renderGraph(shown) {
    const holds = (one) => one && [...Object.values(one.bindings), ...one.links.map(([from]) => from)].some((index) => shown.has(index));
    const tuples = state.table === "graph" ? null : data.tuples[state.table].filter((pair) => pair.some(holds));
    const place = tuples && Math.max(0, Math.min(state.tuple, tuples.length - 1));
    const [nodes, edges] = !tuples ? deltaGraph(shown) : tuples.length ? tupleGraph(tuples[place]) : [[], []];
    const step = (by, text) => el("button", { id: `step${by}`, disabled: !tuples[place + by], onclick: () => set({ tuple: place + by }) }, text);
    const loaded = data.tuples[state.table]?.length || 0;
    missing.hidden = !data.moreTuples.includes(state.table);
    missing.replaceChildren(...(missing.hidden ? [] : [`Only the first ${plural(loaded, "tuple")} are here. `, host.restOfTuples(loaded, takeData)]));
    const none = missing.hidden ? "No tuple here." : `None of the first ${plural(loaded, "tuple")} holds such a page.`;
    stepper.replaceChildren(
      ...(tuples?.length ? [step(-1, "Previous"), el("span", { role: "status" }, `Tuple ${place + 1} of ${tuples.length}${missing.hidden ? "" : "+"}`), step(1, "Next")] : []),
      ...(!tuples && state.open.size ? [el("button", { onclick: () => reveal({ open: new Set() }, canvas) }, "Fold again")] : []));
    if (!nodes.length) return canvas.replaceChildren(el("p", { class: "empty" }, tuples && shown.size ? none : advice()));
    const svg = drawGraph(nodes, edges, (id) => (typeof id === "number" ? select(id) : reveal({ open: state.open.add(id) }, canvas)));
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
    unsearched.hidden = !state.search || !cut;
    // Minor changes fold into one line, unless they are few, asked for, or all that there is.
    const major = shown.filter((index) => !pages[index].why);
    const listed = state.minor || state.search || !major.length || shown.length - major.length <= 3 ? shown : major;
    list.replaceChildren(
      ...listed.slice(0, state.listed).map((index) =>
        el("li", {}, el("button", { "data-id": index, "aria-current": index === state.selected && "true", title: pages[index].url, onclick: () => select(index) },
          mark(pages[index].kind), el("span", {}, titleOf(pages[index]), pages[index].excerpt && excerpt(pages[index].excerpt)),
          el("small", {}, pages[index].siteWideOnly ? "site-wide" : pages[index].why ? "minor" : pages[index].kind)))),
      ...(listed.length < shown.length ? [el("li", {}, el("button", { class: "quiet", onclick: () => reveal({ minor: true }, list) }, data.minor))] : []),
      ...(listed.length > state.listed ? [el("li", {}, el("button", { onclick: () => reveal({ listed: state.listed + LISTED }, list) }, `Show more of ${listed.length}`))] : []));
    for (const button of root.querySelectorAll("[data-choice]")) {
      const [name, value] = button.dataset.choice.split(" ");
      button.setAttribute("aria-pressed", name === "hidden" ? !state.hidden.has(value) : state[name] === value);
      if (name === "table" && value in TABLES) button.textContent = `${TABLES[value]} ${data.tuples[value].length}${data.moreTuples.includes(value) ? "+" : ""}`;
    }
    renderGraph(new Set(shown));
    const again = focused && document.getElementById(focused);
    if (again) (again.disabled ? stepper.querySelector("button:enabled") : again)?.focus();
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
  const typed = (event) => set({ search: event.target.value.toLowerCase().trim().replace(/\s+/g, " ") });
  const search = el("input", { type: "search", placeholder: "Search changes", "aria-label": "Search pages and changed text", oninput: typed });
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
        search,
        el("select", { "aria-label": "Variable", onchange: (event) => set({ variable: event.target.value }) },
          el("option", { value: "" }, "Any variable"), variables.map((name) => el("option", {}, name)))),
      unsearched, el("div", { class: "notes" }, deltaNotes(data, host)), list),
    el("section", { class: "stage" },
      el("div", { class: "tools" },
        choices("table", "What to draw", { graph: "Graph", ...TABLES }),
        choices("side", "Snapshot", { old: "Old", both: "Both", new: "New" }),
        stepper, el("div", { class: "choices zoom" }, zoom(0.8, "−", "Zoom out"), zoom(1.25, "+", "Zoom in"))),
      missing, canvas),
    detail);
  root.addEventListener("keydown", (event) => event.key === "Escape" && state.selected !== null && select(null));
  addEventListener("hashchange", followAddress);
  render();
  followAddress();
}
