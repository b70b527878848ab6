// Stars and unread marks, set without leaving the page.
import { api } from "./api.js";

export async function mark(form, marks) {
  // A quick reader has gone on to the next change before the answer comes.
  const entry = await api(`/changes/${form.dataset.id}`, marks, "PATCH", { keepalive: true });
  for (const [name, pressed, next] of [["starred", entry.starred, !entry.starred], ["read", entry.unread, entry.unread]]) {
    form.elements[name].setAttribute("aria-pressed", pressed);
    form.elements[name].value = next;
  }
  form.dispatchEvent(new Event("marked", { bubbles: true }));
}

export const press = (root, name) => root?.querySelector(`.marks [name=${name}]`)?.click();

for (const form of document.querySelectorAll(".marks")) {
  form.addEventListener("submit", (event) => {
    // After a failure the form is sent as it is, and the server's page says what is wrong.
    if (form.dataset.failed) return;
    event.preventDefault();
    const button = event.submitter;
    mark(form, { [button.name]: button.value === "true" }).catch(() => {
      form.dataset.failed = "yes";
      form.requestSubmit(button);
    });
  });
}
