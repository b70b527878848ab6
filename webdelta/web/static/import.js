// Show what a file would add, and then add it.
import { api } from "./api.js";

const [file, told, list, go] = ["file", "told", "steps", "go"].map((id) => document.getElementById(id));
const WORDS = { add: "new", same: "already there", refused: "left out" };

function element(tag, className, ...content) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...content);
  return made;
}

function row({ action, name, url, notes }) {
  const lost = notes.map((note) => element("p", "about", action === "add" ? `Not carried over: ${note}` : note));
  const about = element("div", "", element("strong", "", name), element("p", "url quiet", url), ...lost);
  return element("li", "", about, element("span", `last badge ${action === "add" ? "added" : "unknown"}`, WORDS[action]));
}

async function send(dryRun) {
  const [chosen] = file.files;
  go.hidden = true;
  list.replaceChildren();
  Object.assign(told, { className: "quiet", textContent: chosen ? "Reading…" : "" });
  if (!chosen) return;
  try {
    const steps = await api(`/import?${new URLSearchParams({ filename: chosen.name, dry_run: dryRun })}`, chosen);
    if (!dryRun) return location.assign("/watches?done=imported");
    if (chosen !== file.files[0]) return;
    const count = steps.filter((step) => step.action === "add").length;
    told.textContent = `${count || "None"} of ${steps.length} can be added.`;
    // Those with something to say come first.
    list.append(...steps.toSorted((a, b) => !a.notes.length - !b.notes.length).map(row));
    Object.assign(go, { hidden: !count, textContent: `Add ${count} watch${count === 1 ? "" : "es"}` });
  } catch (problem) {
    Object.assign(told, { className: "mistake", textContent: problem.message });
  }
}

file.addEventListener("change", () => send(true));
go.addEventListener("click", () => send(false));
