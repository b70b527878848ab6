// The report's viewer, with links to what only the app can show.
import { el } from "/viewer/graph.js";
import { showDelta } from "/viewer/viewer.js";
import { api, WATCH } from "./api.js";

const root = document.getElementById("viewer");

api(`/watches/${WATCH}/view${location.search}`).then(
  (data) =>
    showDelta(root, data, (page) => {
      const query = new URLSearchParams({ url: page.url, old: data.sides[0].number, new: data.sides[1].number });
      return el("p", {},
        el("a", { href: `/watches/${WATCH}/marked?${query}` }, "The page, marked up"), " · ",
        el("a", { href: `/watches/${WATCH}/versions?${new URLSearchParams({ url: page.url })}` }, "All versions"));
    }),
  (problem) => root.replaceChildren(el("p", { class: "empty" }, problem.message)),
);
