//: of_watch
MATCH (w:Webdelta {unique: $unique}) USING INDEX SEEK w:Webdelta(unique) RETURN w.volatile AS spots, w.lessons AS lessons

//: set_lesson
// Each is JSON that starts with its id. Writing first takes the lock, so that two at one time both stay.
MATCH (w:Webdelta {unique: $unique}) USING INDEX SEEK w:Webdelta(unique)
SET w.touched = datetime()
WITH w
SET w.lessons = [text IN coalesce(w.lessons, []) WHERE NOT text STARTS WITH $start] + $texts

//: pages_on_host
MATCH (w:Watch:Webdelta {host: $host}) USING INDEX SEEK w:Watch(host)
WHERE w.name <> $watch AND w.removing IS NULL
WITH w ORDER BY w.name LIMIT $most
RETURN w.name AS name, w.published AS number, COLLECT {
  MATCH (d:Document:Webdelta {watch: w.name}) USING INDEX SEEK d:Document(watch, since)
  WHERE d.since <= w.published AND d.until IS NULL
  RETURN d.url LIMIT $most
} AS urls
