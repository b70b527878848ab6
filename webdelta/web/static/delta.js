// The report's viewer, with links to what only the app can show.
import { el } from "/viewer/graph.js";
import { showDelta } from "/viewer/viewer.js";
import { api, WATCH } from "./api.js";

const MOST_TUPLES = 32000;
const root = document.getElementById("viewer");

function show(data) {
  const pair = { old: data.sides[0].number, new: data.sides[1].number };
  const link = (path, parameters, text) => el("a", { href: `${path}?${new URLSearchParams(parameters)}` }, text);
  const read = (page) => link(`/watches/${WATCH}/read`, { url: page.url, ...pair }, "Read the change");

  function restOfTuples(loaded, take) {
    if (loaded >= MOST_TUPLES) return link(`/api/watches/${WATCH}/diff`, pair, "Get them all as JSON");
    async function load({ target }) {
      target.textContent = "Loading…";
      const query = new URLSearchParams({ ...pair, tuples: Math.min(4 * loaded, MOST_TUPLES) });
      await api(`/watches/${WATCH}/view?${query}`).then(take, (problem) => (target.textContent = `${problem.message} Try again`));
    }
    return el("button", { onclick: load }, "Load more tuples");
  }

  showDelta(root, data, {
    nextSnapshot: () => [el("a", { href: `/watches/${WATCH}` }, "Go to the watch"), " to take another."],
    wholeChange: read,
    restOfTuples,
    pageLinks: (page) =>
      el("p", {},
        ["added", "removed", "modified"].includes(page.change) && [read(page), " · "],
        link(`/watches/${WATCH}/marked`, { url: page.url, ...pair }, "The page, marked up"), " · ",
        link(`/watches/${WATCH}/versions`, { url: page.url }, "All versions")),
  });
}

api(`/watches/${WATCH}/view${location.search}`).then(show, (problem) => root.replaceChildren(el("p", { class: "empty" }, problem.message)));
