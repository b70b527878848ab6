// What snapshot $n could not check, read or compare. It may be unpublished.

//: value
// Whether any page has it, and the pages that have lost it, each with the snapshot in which it did.
MATCH (v:Value:Webdelta {watch: $watch, name: $name}) USING INDEX SEEK v:Value(watch, name)
WITH v.url AS url, max(CASE WHEN v.value IS NOT NULL THEN coalesce(v.until, $n + 1) END) AS lost,
  collect(CASE WHEN CURRENT(v, $n) THEN v END)[0] AS now
WHERE now IS NOT NULL
WITH url, lost, now ORDER BY url
RETURN count(now.value) > 0 AS found, collect(now.reason)[0] AS reason,
  collect(CASE WHEN lost <= $n THEN [url, now.reason, lost] END) AS lost

//: find
// For each watch: its unknown pages, what it has warned of, its blank start pages, whether it compares anything, and the
// changes whose edits could not be worked out.
UNWIND $parts AS part
MATCH (w:Webdelta {unique: part.unique}) USING INDEX SEEK w:Webdelta(unique)
MATCH (snapshot:Snapshot {watch: part.watch, number: part.n}) USING INDEX SEEK snapshot:Snapshot(watch, number)
WITH part, w, snapshot, part.watch AS watch, part.n AS n
WITH [
  watch,
  COLLECT {
    // With the start pages that have never been there, as after a mistyped address.
    MATCH (p)-[:HAS_STATUS]->(s:Status {watch: watch}) USING INDEX SEEK s:Status(watch, since)
    WHERE CURRENT(s, n) AND (s.state = 'unknown'
      OR (part.live AND s.state = 'gone' AND p.first_seen IS NULL AND EXISTS { (snapshot)-[:STARTS_AT]->(p) }))
    RETURN [
      p.url, s.kind, s.code, coalesce(s.reason, 'HTTP ' + toString(s.code)),
      EXISTS { (snapshot)-[:STARTS_AT]->(p) } OR EXISTS { (p)-[:HAS_VERSION]->(d) WHERE CURRENT(d, n) },
      all(k IN part.earlier WHERE EXISTS { (p)-[:HAS_STATUS]->(e {state: s.state}) WHERE CURRENT(e, k) })
    ] AS page ORDER BY page[0]
  },
  w.warned,
  COLLECT {
    MATCH (snapshot)-[:STARTS_AT]->(p)-[:HAS_VERSION]->(d)-[:HAS_VALIDATOR]->(v)
    WHERE CURRENT(d, n) AND v.blank IS NOT NULL
    RETURN DISTINCT [p.url, v.blank] AS page ORDER BY page
  },
  EXISTS {
    MATCH (d:Document {watch: watch})-[:HAS_VALIDATOR]->(v) USING INDEX SEEK d:Document(watch, since)
    WHERE CURRENT(d, n) AND v.blank IS NULL
  },
  COLLECT { MATCH (snapshot)-[:FOUND]->(c) WHERE c.failure IS NOT NULL RETURN [c.url, c.failure] ORDER BY c.url }
] AS row
//+ rows.bundled
