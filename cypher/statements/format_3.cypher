// Each of these can be run again.

//: statuses
MATCH (s:Status:Webdelta {watch: $watch}) USING INDEX SEEK s:Status(watch, since) WHERE s.since > 0 AND s.kind IS NULL
WITH [elementId(s), s.state, s.code, s.reason] AS row
//+ rows.bundled

//: set
UNWIND $rows AS row
MATCH (x) WHERE elementId(x) = row[0]
SET x += row[1]

//: pages
MATCH (p:Webdelta {watch: $watch}) USING INDEX SEEK p:Webdelta(watch) WHERE EXISTS { (p)-[:LINKS_TO]->() }
WITH elementId(p) AS row
//+ rows.bundled

//: shorten_links
UNWIND $rows AS id
MATCH (p) WHERE elementId(p) = id
MATCH (p)-[l:LINKS_TO]->(t)
SET l.hrefs = CASE WHEN any(href IN l.hrefs WHERE href <> t.url) THEN l.hrefs END,
  l.labels = CASE WHEN size(l.labels) > 1 THEN l.labels END,
  l.rels = CASE WHEN any(rel IN l.rels WHERE rel <> '') THEN l.rels END

//: scheduled
// Only a worker left a watch without numbered labels.
MATCH (w:Webdelta {unique: $unique}) USING INDEX SEEK w:Webdelta(unique)
FOREACH (s IN [(w)-[:HAS_SNAPSHOT]->(s) WHERE w.unnumbered AND s.number >= $first | s] | SET s.scheduled = true)
REMOVE w.unnumbered, w.always_numbered

//: searched
MATCH (c:Change {watch: $watch, snapshot: $n}) USING INDEX SEEK c:Change(watch, snapshot) WHERE c.words IS NOT NULL
WITH [c.url, coalesce(c.long_words, c.words)] AS row
//+ rows.bundled
