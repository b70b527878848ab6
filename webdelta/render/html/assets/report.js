// Start the viewer in the report. A file can fetch nothing more, so it names the commands that can.
import { el } from "./graph.js";
import { showDelta } from "./viewer.js";

const embedded = JSON.parse(document.getElementById("delta").textContent);
const command = (...words) => el("code", {}, ["webdelta", ...words].join(" "));

showDelta(document.getElementById("viewer"), embedded, {
  nextSnapshot: () => ["Take another with ", command("snapshot", embedded.watch), "."],
  wholeChange: () => el("span", {}, command("show"), " has it all."),
  restOfTuples: () => el("span", {}, "The rest are not in this file; ", command("diff --format json"), " has them all."),
  silencing: (edit) => edit.command && [". To silence it: ", el("code", {}, edit.command)],
});
