// What the viewer says about one page: its route, its reason and its diff.
import { el, MARKS, plural } from "./graph.js";

const REASONS = {
  new: "The watch had never seen it.",
  matched: "It was seen before, and is relevant now.",
  gone: "It is no longer there.",
  unmatched: "The query no longer reaches it.",
  rerouted: "Only the route to the matching pages has changed.",
  content: "Its title or text changed.",
  links: "Only its links changed.",
  meta: "Its metadata changed.",
  images: "Its images changed.",
  forms: "Its form controls changed.",
  visual: "Only its look changed.",
  bytes: "Only its bytes changed.",
  "last-modified": "Only its Last-Modified date changed.",
};

export const titleOf = (page) => page.title || page.url;
export const mark = (kind) => el("span", { class: `mark ${kind}`, "aria-hidden": "true" }, MARKS[kind] || "·");
const minor = (why) => why && el("small", { class: "quiet" }, ` (minor: ${why})`);
const outside = (url) => (/^https?:\/\//.test(url) ? el("a", { href: url, rel: "noreferrer", target: "_blank" }, url) : url);

export const excerpt = (text) => el("span", { class: "excerpt" }, text.split(/(\[-.*?-\]|\{\+.*?\+\})/).map((piece, place) =>
  place % 2 ? el(piece[0] === "[" ? "del" : "ins", {}, piece.slice(2, -2)) : piece));

const FOLDED = 1500; // characters of an edit that are shown at first

export const isCut = (page) => page.editCount > (page.edits?.length || 0) || Boolean(page.edits?.some((edit) => edit[6]));

// A long edit is folded, unless the search has found something in it.
function editBox([, before, deleted, inserted, after, why, cut], search, remedy) {
  const box = el("p", { class: "edit", tabindex: -1 });
  function fill(most) {
    const part = (tag, text) => text && el(tag, {}, text.length > most ? `${text.slice(0, most)}…` : text);
    const hidden = Math.max(0, deleted.length - most) + Math.max(0, inserted.length - most);
    const unfold = () => (fill(Infinity), box.focus({ preventScroll: true }));
    box.replaceChildren(...[before, " ", part("del", deleted), " ", part("ins", inserted), " ", after, minor(why),
      hidden > 0 && el("button", { class: "plain rest", onclick: unfold }, `Show ${plural(hidden, "more character")}`),
      cut && el("small", { class: "rest" }, "This edit is cut. ", remedy())].filter(Boolean));
  }
  fill(search && `${deleted} ${inserted}`.toLowerCase().includes(search) ? Infinity : FOLDED);
  return box;
}

const screenshot = (src, when) => el("figure", { class: "screenshot" },
  el("figcaption", {}, when), el("div", { tabindex: 0 }, el("img", { src, alt: `The page ${when.toLowerCase()} the change` })));

export function pageDetail(data, index, select, search, host) {
  const page = data.pages[index];
  const remedy = () => host.wholeChange(page);
  const rest = (shown, all) => all > shown.length && el("p", { class: "quiet" }, `${(all - shown.length).toLocaleString("en")} more left out here. `, remedy());
  const edits = page.edits || [];
  const links = page.links || [];
  return [
    el("button", { class: "close", "aria-label": "Close", onclick: () => select(null) }, "×"),
    el("h2", {}, mark(page.kind), titleOf(page)),
    el("p", { class: "url" }, outside(page.url)),
    el("p", {},
      el("b", { class: page.kind }, page.change || "unchanged"),
      page.reason && ` (${page.reason}). ${REASONS[page.reason] || "It keeps its last version."}`,
      page.variables.length > 0 && ` It is bound to ${page.variables.join(", ")}.`),
    page.why && el("p", { class: "quiet" }, `This change is minor: ${page.why}.`),
    page.moved && el("p", { class: "url" }, page.change === "added" ? "Moved from " : "Moved to ", outside(page.moved)),
    host.pageLinks?.(page),
    page.route.length > 1 && el("h3", {}, "Route"),
    page.route.length > 1 &&
      el("ol", { class: "route" }, page.route.map((step) => el("li", {}, el("button", { class: "plain", onclick: () => select(step) }, titleOf(data.pages[step]))))),
    edits.length > 0 && el("h3", {}, "Text"),
    ...edits.flatMap((edit, row) => [edit[0] !== edits[row - 1]?.[0] && edit[0] && el("h4", {}, edit[0]), editBox(edit, search, remedy)]),
    rest(edits, page.editCount),
    links.length > 0 && el("h3", {}, "Links"),
    ...links.map(([change, target, old, now, why]) =>
      el("p", { class: "edit" }, `${change}: `, old && el("del", {}, old), " ", now && el("ins", {}, now), minor(why), el("br"), el("span", { class: "url" }, outside(target)))),
    rest(links, page.linkCount),
    ...(page.screenshots || []).map((src, side) => src && screenshot(src, side ? "After" : "Before")),
    page.echoedIn && el("h3", {}, "Echoed on"),
    ...(page.echoedIn || []).map((url) => el("p", { class: "url" }, outside(url))),
  ].filter(Boolean);
}

// Site-wide edits and broken links, which belong to no one page.
export function deltaNotes(data, host) {
  const section = (heading, entries) => entries.length > 0 && el("details", { open: entries.length < 4 }, el("summary", {}, heading), entries);
  return [
    section(plural(data.siteWide.length, "site-wide edit"), data.siteWide.map((edit) =>
      el("p", {}, el("b", {}, edit.label), ` on ${plural(edit.pages, "page")}`, minor(edit.why), host.silencing?.(edit)))),
    section(plural(data.broken.length, "newly broken link"), data.broken.map(([source, target, status]) =>
      el("p", { class: "url" }, outside(source), ` → ${target} (${status})`))),
  ];
}
