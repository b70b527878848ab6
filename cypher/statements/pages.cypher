// What a crawl writes. Each of $parts is one watch's, and is invisible until its snapshot `n` is published.

//: rows
UNWIND $parts AS part
UNWIND part.rows AS row

//: begin
UNWIND $parts AS part
MATCH (w:Webdelta {unique: part.unique}) USING INDEX SEEK w:Webdelta(unique)
SET w.writing = part.n

//: pages
// This does without MERGE, which takes no hint. The lease keeps other writers away.
//+ rows
OPTIONAL MATCH (p:Page:Webdelta {key: row[0]})
USING INDEX SEEK p:Page(key)
WITH collect(CASE WHEN p IS NULL THEN row + part.watch END) AS missing,
  collect(CASE WHEN p IS NOT NULL THEN [row[0], elementId(p)] END) AS known
CALL (missing) {
  UNWIND missing AS row
  CREATE (p:Page:Webdelta {key: row[0], url: row[1], watch: row[2]})
  RETURN collect([row[0], elementId(p)]) AS made
}
RETURN known + made AS ids

//: close
//+ rows
MATCH (x) WHERE elementId(x) = row
SET x.until = part.n, x.until_date = CASE WHEN x:Document THEN date(part.date) END

//: documents
//+ rows
MATCH (p) WHERE elementId(p) = row.page
SET p.first_seen = coalesce(p.first_seen, part.n)
CREATE (p)-[:HAS_VERSION]->(d:Document:Webdelta {watch: part.watch, since: part.n, since_date: date(part.date)}),
  (d)-[:HAS_VALIDATOR]->(v:Validator:Webdelta {watch: part.watch})
SET d += row.document, v += row.validator,
  d.fetched_at = CASE WHEN row.fetched_at IS NOT NULL THEN datetime({epochMillis: row.fetched_at}) END

//: attach
// Each row is a page, the type of a relationship from its open version, and the digest of the Body that it leads to.
//+ rows
MATCH (p) WHERE elementId(p) = row[0]
WITH part.watch AS watch, row, [(p)-[:HAS_VERSION]->(d) WHERE d.until IS NULL | d][0] AS d
MATCH (b:Body:Webdelta {digest: row[2], watch: watch}) USING INDEX SEEK b:Body(digest)
CREATE (d)-[:$(row[1])]->(b)

//: detach_content
// The content of a version that goes on was extracted under earlier rules. It says so itself, so nothing runs ahead.
//+ rows
MATCH (d)-[r:HAS_CONTENT]->() WHERE elementId(d) = row
DELETE r

//: validators
// A validator vouches only for the Document that it hangs on, so it can never run ahead of it.
//+ rows
MATCH (v) WHERE elementId(v) = row[0]
SET v += row[1]

//: statuses
//+ rows
MATCH (p) WHERE elementId(p) = row[0]
CREATE (p)-[:HAS_STATUS]->(s:Status:Webdelta {watch: part.watch, url: p.url, since: part.n})
SET s += row[1]

//: close_links
//+ rows
MATCH ()-[l]->() WHERE elementId(l) = row
SET l.until = part.n, l.until_date = date(part.date)
WITH l WHERE l.since = l.until
DELETE l

//: links
//+ rows
MATCH (p) WHERE elementId(p) = row[0]
WITH p, row, part.n AS n, date(part.date) AS day
UNWIND row[1] AS link
MATCH (t) WHERE elementId(t) = link[0]
CREATE (p)-[:LINKS_TO {
  since: n, since_date: day, label: link[1], region: CASE WHEN link[2] THEN 'main' ELSE 'template' END,
  fragments: link[3], labels: link[4], fails: link[5], hrefs: link[6], rels: link[7],
  first_linked: coalesce(date(link[8]), day)
}]->(t)

//: place_links
// Those that an earlier release stored, with no region.
//+ rows
MATCH ()-[l]->() WHERE elementId(l) = row[0]
SET l.region = CASE WHEN row[1] THEN 'main' ELSE 'template' END, l.fragments = row[2]

//: snapshot
// The rows are its starts.
UNWIND $parts AS part
MATCH (w:Webdelta {unique: part.unique}) USING INDEX SEEK w:Webdelta(unique)
WITH part, [(w)-[:HAS_REVISION]->(r) WHERE r.number = part.revision | r][0] AS r
CREATE (s:Snapshot:Webdelta {watch: part.watch, number: part.n})-[:USED]->(r)
WITH part, s
UNWIND part.rows AS start
MATCH (p:Page {key: start[1]})
USING INDEX SEEK p:Page(key)
CREATE (s)-[:STARTS_AT {variable: start[0]}]->(p)

//: links_of
UNWIND $keys AS key
MATCH (p:Page {key: key})-[l:LINKS_TO]->(t)
USING INDEX SEEK p:Page(key)
WHERE l.until IS NULL
WITH [p.url, t.url, elementId(l), l.hrefs, coalesce(l.labels, [l.label]), l.rels, l.fails,
  l.region = 'main', l.fragments, toString(l.first_linked)] AS row
//+ rows.bundled

//: linking_to
UNWIND $rows AS row
MATCH (p)-[l:LINKS_TO]->(t:Page {key: row[0]})
USING INDEX SEEK t:Page(key)
WHERE l.until IS NULL AND row[1] IN HREFS(l, t)
RETURN DISTINCT p.url AS url
