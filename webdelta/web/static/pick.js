// A click in the stored page chooses that part. The server finds the selector, and tries the rule.
import { fetchPage } from "./pages.js";
import { localise } from "./times.js";

const frame = document.querySelector("iframe");
const panel = document.getElementById("picked");
let turn = 0;

function highlight() {
  const chosen = new Set(panel.dataset.parts.split(" "));
  for (const part of frame.contentDocument.querySelectorAll("[data-part]")) part.classList.toggle("picked", chosen.has(part.dataset.part));
}

async function show(address) {
  const mine = ++turn;
  const hadFocus = panel.contains(document.activeElement);
  panel.setAttribute("aria-busy", "true");
  const fresh = (await fetchPage(address).catch(() => null))?.getElementById("picked");
  if (mine !== turn) return;
  if (!fresh) return location.assign(address);
  history.replaceState(null, "", address);
  localise(fresh);
  panel.replaceChildren(...fresh.childNodes);
  panel.dataset.parts = fresh.dataset.parts;
  panel.removeAttribute("aria-busy");
  if (hadFocus) (panel.querySelector("[aria-current]") || panel.querySelector("a"))?.focus();
  highlight();
}

function choose(event) {
  const part = event.target.closest("[data-part]");
  if (!part) return;
  const address = new URL(location.href);
  address.searchParams.set("part", part.dataset.part);
  address.searchParams.delete("selector");
  show(address);
}

function listen() {
  frame.contentDocument.addEventListener("click", choose);
  frame.contentDocument.addEventListener("keydown", (event) => event.key === "Enter" && choose(event));
  highlight();
}

frame.addEventListener("load", listen);
if (frame.contentDocument.readyState === "complete" && frame.contentDocument.URL !== "about:blank") listen();
panel.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-stay]");
  if (!link) return;
  event.preventDefault();
  show(link.href);
});
