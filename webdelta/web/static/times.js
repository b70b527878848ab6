// Times come in UTC, and are shown in the reader's own zone.
export function localise(root) {
  for (const time of root.querySelectorAll("time[datetime]")) {
    // A snapshot with a date and no time of day was imported, and has that date everywhere.
    const dated = time.dateTime.includes("T00:00:00+");
    const style = dated ? { dateStyle: "medium", timeZone: "UTC" } : { dateStyle: "medium", timeStyle: "short" };
    time.title = time.textContent;
    time.textContent = new Date(time.dateTime).toLocaleString(undefined, style);
  }
}

localise(document);

// Filters, menus and charts are made on the server, which learns the zone from a cookie.
const zone = `zone=${encodeURIComponent(Intl.DateTimeFormat().resolvedOptions().timeZone)}`;
const known = () => document.cookie.split("; ").includes(zone);
if (!known()) {
  document.cookie = `${zone}; path=/; max-age=31536000; samesite=lax`;
  const shows = document.querySelector("[data-zoned]") || /[?&](since|until|at)=[^&]/.test(location.search);
  if (shows && known() && new Date().getTimezoneOffset()) location.reload();
}
