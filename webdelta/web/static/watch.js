// Show how far a check has come, and its result once it ends.
import { api, WATCH } from "./api.js";

const line = document.getElementById("job");
const bar = line.querySelector("progress");
const rest = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

async function follow() {
  let job = await api(`/watches/${WATCH}/progress`);
  // One that the scheduler runs tells nothing of its progress.
  if (!job?.running) await rest(2000);
  while (job?.running) {
    line.querySelector("span").textContent = job.total ? `${job.task}: ${job.done} of ${job.total} pages` : `${job.task}…`;
    if (job.total) Object.assign(bar, { max: job.total, value: job.done });
    else bar.removeAttribute("value");
    await rest(250);
    job = await api(`/watches/${WATCH}/progress`);
  }
  location.reload();
}

follow().catch((problem) => (line.textContent = problem.message));
