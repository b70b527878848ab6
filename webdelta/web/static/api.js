"use strict";

const WATCH = document.body.dataset.watch;

// Throws the API's own description of a problem: {message, line, column}.
async function api(path, body, method = body ? "POST" : "GET") {
  const request = { method, headers: { "Content-Type": "application/json" }, body: body && JSON.stringify(body) };
  const response = await fetch(`/api${path}`, request).catch(() => {
    throw { message: "The app does not answer. Is “webdelta serve” still running?" };
  });
  const answer = await response.json().catch(() => null);
  if (!response.ok) throw answer?.error || { message: `The app answered ${response.status}.` };
  return answer;
}
