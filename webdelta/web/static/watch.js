// Take a snapshot, and show how far it has come.
import { api, WATCH } from "./api.js";

const button = document.getElementById("take");
const line = document.getElementById("job");

function tell(text, job) {
  const bar = line.querySelector("progress");
  line.hidden = false;
  line.querySelector("span").textContent = text;
  bar.hidden = !job;
  button.disabled = Boolean(job);
  if (job?.total) Object.assign(bar, { max: job.total, value: job.done });
  else bar.removeAttribute("value");
}

async function follow(job) {
  while (job.running) {
    tell(job.total ? `${job.task}: ${job.done} of ${job.total} pages` : `${job.task}…`, job);
    await new Promise((resolve) => setTimeout(resolve, 200));
    job = await api(`/watches/${WATCH}/progress`);
  }
  if (job.error) tell(job.error);
  else location.reload();
}

const failed = (problem) => tell(problem.message);
button.addEventListener("click", () => api(`/watches/${WATCH}/snapshots`, {}).then(follow).catch(failed));
api(`/watches/${WATCH}/progress`).then((job) => job?.running && follow(job)).catch(failed);
// The latest delta is the likeliest next page, and the app keeps what it has worked out.
if (document.querySelector(".timeline")) api(`/watches/${WATCH}/view`).catch(() => null);
