// Start the viewer in the report, which holds its own data.
import { showDelta } from "./viewer.js";

showDelta(document.getElementById("viewer"), JSON.parse(document.getElementById("delta").textContent));
