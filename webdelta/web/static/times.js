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
