// Look at an address once it is pasted or left. Never while it is typed: half an address is another site.
import { fetchPage } from "./pages.js";

const form = document.getElementById("new");
const { url, title } = form.elements;
let turn = 0;
let looked = "";
let offered = "";

// Nothing on the page moves between the press of a button and its release, or the click would be lost.
let released = Promise.resolve();
addEventListener("pointerdown", () => {
  released = new Promise((resolve) => ["pointerup", "pointercancel"].forEach((type) => addEventListener(type, () => setTimeout(resolve), { once: true })));
}, true);

function clear(text = "") {
  turn += 1;
  looked = "";
  Object.assign(document.getElementById("survey"), { className: "quiet", textContent: text });
  if (title.value === offered) title.value = offered = "";
}

async function look() {
  if (!url.value.trim() || url.value === looked) return;
  clear("Looking…");
  looked = url.value;
  const mine = turn;
  const body = new URLSearchParams([...new FormData(form), ["look", ""]]);
  const page = await fetchPage("/new", { method: "POST", body }).catch(() => null);
  await released;
  if (mine !== turn) return;
  const survey = page?.getElementById("survey");
  if (!survey) return clear("The app does not answer. Load this page again.");
  document.getElementById("survey").replaceWith(survey);
  for (const id of ["problem", "at-url"]) document.getElementById(id).replaceChildren(...page.getElementById(id).childNodes);
  url.setAttribute("aria-invalid", page.getElementById("url").ariaInvalid || "false");
  if (survey.dataset.url) url.value = looked = survey.dataset.url;
  if (!title.value && document.activeElement !== title) title.value = offered = survey.dataset.title || "";
}

url.addEventListener("input", (event) => (event.inputType === "insertFromPaste" ? look() : clear()));
url.addEventListener("change", () => released.then(look));
document.getElementById("look").addEventListener("click", (event) => {
  event.preventDefault();
  if (document.getElementById("survey").textContent !== "Looking…") looked = "";
  look();
});
if (url.value && (location.search || document.querySelector(".restored"))) look();
