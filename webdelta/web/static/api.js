// Calls to the app's JSON API.

export const WATCH = document.body.dataset.watch;

// Throws the API's own description of a problem, {message, line, column}, with the answer's `status`.
export async function api(path, body, method = body ? "POST" : "GET", options = {}) {
  const headers = { "Content-Type": "application/json" };
  const token = document.querySelector('meta[name="csrf-token"]')?.content;
  if (token) headers["X-CSRF-Token"] = token;
  const response = await fetch(`/api${path}`, { ...options, method, headers, body: body instanceof Blob ? body : body && JSON.stringify(body) }).catch(() => {
    throw { message: "The app does not answer. Is it still running?" };
  });
  const answer = await response.json().catch(() => null);
  if (!response.ok) throw { message: `The app answered ${response.status}.`, ...answer?.error, status: response.status };
  return answer;
}
