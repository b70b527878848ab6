// What every form does: it is sent only once, and what was typed into it outlasts a reload or the end of a session.
const PREFIX = "typed ";
// These hold secrets, which stay out of the browser's storage.
const SECRET = /^(notify|header|proxy|cookie|body|address|token|user)$/;
const place = (form) => `${PREFIX}${location.pathname} ${form.getAttribute("action") || form.id}`;
const fields = (form) => [...form.elements].filter((field) => field.matches("textarea, select, input:not([type=hidden], [type=password], [type=file])") && !SECRET.test(field.name));
const isSwitch = (field) => ["checkbox", "radio"].includes(field.type);
const nameOf = (field) => (field.name || field.id) + (isSwitch(field) ? ` ${field.value}` : "");
const valueOf = (field) => (isSwitch(field) ? field.checked : field.value);

export const forget = (form) => sessionStorage.removeItem(place(form));

function keep(form, served) {
  const typed = fields(form).filter((field) => valueOf(field) !== served.get(field)).map((field) => [nameOf(field), valueOf(field)]);
  if (typed.length) sessionStorage.setItem(place(form), JSON.stringify(typed));
  else forget(form);
}

function restore(form) {
  const typed = new Map(JSON.parse(sessionStorage.getItem(place(form))));
  const differing = fields(form).filter((field) => typed.has(nameOf(field)) && typed.get(nameOf(field)) !== valueOf(field));
  for (const field of differing) {
    field[isSwitch(field) ? "checked" : "value"] = typed.get(nameOf(field));
    for (let above = field.closest("details"); above; above = above.parentElement.closest("details")) above.open = true;
  }
  if (!differing.length) return;
  const drop = Object.assign(document.createElement("button"), { type: "button", className: "plain", textContent: "Discard it" });
  drop.addEventListener("click", () => (forget(form), location.reload()));
  const note = Object.assign(document.createElement("p"), { className: "restored", role: "status" });
  note.append("What you typed before is back, and not yet saved. ", drop);
  form.prepend(note);
}

// A form that was sent is done with, unless this page says that it never arrived.
const sent = sessionStorage.getItem("sent");
if (sent && !document.querySelector("[data-unsent]")) sessionStorage.removeItem(sent);
sessionStorage.removeItem("sent");

for (const form of document.querySelectorAll("form[data-keeps]")) {
  const served = new Map(fields(form).map((field) => [field, valueOf(field)]));
  // An address that the page was opened with, as from the bookmarklet, is not to be typed over.
  if (form.dataset.keeps === "fresh") forget(form);
  restore(form);
  document.addEventListener("input", (event) => event.target.form === form && keep(form, served));
  form.addEventListener("written", () => keep(form, served));
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (event.defaultPrevented || form.method !== "post") return;
  if (form.dataset.sentAt > Date.now() - 10_000) return event.preventDefault();
  form.dataset.sentAt = Date.now();
  if (form.getAttribute("action") === "/sign-out") sessionStorage.clear();
  else if ("keeps" in form.dataset) sessionStorage.setItem("sent", place(form));
});

// The browser would show a page as it was left: with old counts, or to someone who has signed out.
addEventListener("pageshow", (event) => event.persisted && location.reload());
