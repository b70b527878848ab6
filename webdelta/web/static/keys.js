// Single keys, except while someone types.
export function onKeys(actions) {
  document.addEventListener("keydown", (event) => {
    const typing = event.target.closest("input, textarea, select");
    if (typing || event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(actions, event.key)) return;
    event.preventDefault();
    actions[event.key]();
  });
}

// Move the focus along `items`, from the one that holds it. Gives the new place.
export function step(items, by, focusable = (item) => item) {
  const here = items.findIndex((item) => item.contains(document.activeElement));
  const place = Math.max(0, Math.min(items.length - 1, here + by));
  if (items.length) focusable(items[place]).focus();
  return place;
}
