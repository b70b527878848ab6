// Reading a list of changes by keyboard.
import { api } from "./api.js";
import { onKeys, step } from "./keys.js";
import { press } from "./marks.js";

const entries = [...document.querySelectorAll(".entry")];
const current = () => document.activeElement.closest(".entry");
const subject = (entry) => entry.querySelector(".subject");

onKeys({
  j: () => step(entries, 1, subject),
  k: () => step(entries, -1, subject),
  o: () => current()?.querySelector(".subject").click(),
  s: () => press(current(), "starred"),
  m: () => press(current(), "read"),
  "/": () => document.querySelector("[name=search]")?.focus(),
});

document.addEventListener("marked", async () => {
  const unread = await api("/unread");
  for (const count of document.querySelectorAll("[data-counts]")) {
    const names = count.dataset.counts === "*" ? Object.keys(unread) : count.dataset.counts.split(" ");
    const total = names.reduce((sum, name) => sum + (unread[name] || 0), 0);
    count.textContent = total ? total.toLocaleString("en") : "";
  }
});

// Coming back from a change, the browser would show it as still unread.
if (performance.getEntriesByType("navigation")[0]?.type === "back_forward") location.reload();

for (const form of document.querySelectorAll("[data-waiting]")) {
  form.addEventListener("submit", () => (form.querySelector("p").textContent = form.dataset.waiting));
}
