// The text of a watch's pages through all its snapshots, and the links among them.

//: versions
// Each with the digest of its extracted content, if it has any. With $at, only those that one of these snapshots holds.
MATCH (d:Document:Webdelta {watch: $watch}) USING INDEX SEEK d:Document(watch, since)
WHERE d.since <= $n AND ($at IS NULL OR any(n IN $at WHERE CURRENT(d, n)))
WITH [d.url, d.since, CASE WHEN d.until <= $n THEN d.until ELSE $n + 1 END, d.title,
  [(d)-[:HAS_CONTENT]->(b) | b.digest][0]] AS row
//+ rows.bundled

//: relevant
// For each page, the intervals of the tuples that hold it.
MATCH (t:Tuple:Webdelta {watch: $watch}) USING INDEX SEEK t:Tuple(watch, since) WHERE t.since <= $n
WITH t, [t.since, CASE WHEN t.until <= $n THEN t.until ELSE $n + 1 END] AS span
UNWIND t.pages AS url
WITH url, collect(DISTINCT span) AS spans
WITH [url, spans] AS row
//+ rows.bundled

//: moves
MATCH (c:Change:Webdelta {watch: $watch}) USING INDEX SEEK c:Change(watch, snapshot)
WHERE c.snapshot <= $n AND c.moved_from IS NOT NULL
RETURN c.url AS url, c.snapshot AS snapshot, c.moved_from AS moved_from

//: main_links
// Each of $pages is a key and its place. $places has a place for each URL whose links are wanted, at either end.
// A link that an earlier release stored has no region, and counts.
UNWIND $pages AS page
MATCH (p:Page {key: page[0]})-[l:LINKS_TO]->(t) USING INDEX SEEK p:Page(key)
WHERE coalesce(l.region, 'main') = 'main' AND CURRENT(l, $n) AND t <> p
WITH t, collect(page[1]) AS sources
WITH $places[t.url] AS target, sources WHERE target IS NOT NULL
UNWIND sources AS source
WITH source, target, count(*) AS links
WITH [source, target, links] AS row
//+ rows.bundled
