// Going through one change's edits. Opening it marks it as read; a link that is only prefetched does not.
import { onKeys } from "./keys.js";
import { mark, press } from "./marks.js";

const parts = [...document.querySelectorAll(".part")];
const marks = document.querySelector(".marks");
let place = parts.findIndex((part) => `#${part.id}` === location.hash);

function go(by) {
  const beyond = document.querySelector(`.pager [rel=${by > 0 ? "next" : "prev"}]`);
  if (!parts[place + by]) return beyond?.click();
  place += by;
  const folded = parts[place].closest("details");
  if (folded) folded.open = true;
  parts[place].focus();
  history.replaceState(null, "", `#${parts[place].id}`);
  const position = document.getElementById("position");
  if (position) position.textContent = `${place + 1} of ${parts.length}`;
}

document.getElementById("next")?.addEventListener("click", () => go(1));
document.getElementById("previous")?.addEventListener("click", () => go(-1));
onKeys({
  n: () => go(1),
  p: () => go(-1),
  j: () => document.getElementById("older")?.click(),
  k: () => history.back(),
  u: () => document.querySelector("[rel=up]").click(),
  s: () => press(document, "starred"),
  m: () => press(document, "read"),
});
// Saving a note, switching the view or reloading is no new opening, and leaves a change that was marked unread so.
const stays = document.referrer.split("?")[0] === location.href.split(/[?#]/)[0] || performance.getEntriesByType("navigation")[0]?.type === "reload";
if (marks?.elements.read.value === "true" && !stays) await mark(marks, { read: true });
