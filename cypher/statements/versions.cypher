// What one snapshot holds.

//: known
UNWIND $parts AS part
MATCH (d:Document {watch: part.watch}) USING INDEX SEEK d:Document(watch, since)
WHERE CURRENT(d, part.n) AND EXISTS { (d)-[:HAS_VALIDATOR]->() }
WITH collect(d) AS documents
UNWIND range(0, size(documents) - 1, 200) AS first
RETURN [d IN documents[first..first + 200] | [(d)-[:HAS_VALIDATOR]->(v) |
  [d.watch, d.url, [elementId(d), elementId(v), d.fingerprint], d.title, d.holds, properties(v)]
][0]] AS rows

//: statuses
UNWIND $parts AS part
MATCH (s:Status {watch: part.watch}) USING INDEX SEEK s:Status(watch, since) WHERE CURRENT(s, part.n) AND s:Webdelta
WITH [s.watch, s.url, [elementId(s), s.since], s.state, s.kind, s.code, s.reason, s.redirects_to] AS row
//+ rows.bundled

//: response
RETURN d.url AS url, d.location AS location, d.content_type AS content_type, d.last_modified AS last_modified,
  d.robots AS robots, d.look AS look, d.status AS status, d.headers AS headers,
  d.fetched_at.epochMillis AS fetched_at,
//+ bodies.chain
AS chain

//: bodies
UNWIND $keys AS key
MATCH (p:Page {key: key})-[:HAS_VERSION]->(d)-[:HAS_BODY]->(b)
USING INDEX SEEK p:Page(key)
WHERE CURRENT(d, $n)
//+ response

//: original
MATCH (p:Page {key: $key})-[:HAS_VERSION]->(d)-[:HAS_BODY]->(b), (d)-[:HAS_VALIDATOR]->(v)
USING INDEX SEEK p:Page(key)
WHERE d.since <= $n AND ($payload = '' OR $payload IN [v.payload, b.payload])
//+ response
ORDER BY d.since DESC LIMIT 1

//: starts
MATCH (snapshot:Snapshot:Webdelta {watch: $watch, number: $n})-[r:STARTS_AT]->(p)
USING INDEX SEEK snapshot:Snapshot(watch, number)
RETURN r.variable AS variable, p.url AS url

//: labels
UNWIND $pairs AS pair
MATCH (source:Page {key: pair[0]}), (target:Page {key: pair[1]})
USING INDEX SEEK source:Page(key) USING INDEX SEEK target:Page(key)
// With both ends in hand, Neo4j goes through the links of the one that has fewer.
WITH DISTINCT source, target
MATCH (source)-[l:LINKS_TO]->(target) WHERE CURRENT(l, $n)
RETURN source.url AS source, target.url AS target, l.label AS label

//: titles
UNWIND $keys AS key
MATCH (p:Page {key: key})-[:HAS_VERSION]->(d)
USING INDEX SEEK p:Page(key)
WHERE CURRENT(d, $n)
RETURN d.url AS url, d.title AS title

//: of_page
MATCH (p:Page {key: $key})-[:HAS_VERSION|HAS_STATUS]->(x)
USING INDEX SEEK p:Page(key)
WHERE x.since <= $n
RETURN x.since AS since, CASE WHEN x.until <= $n THEN x.until END AS until, coalesce(x.state, 'version') AS state,
  coalesce(x.title, x.redirects_to, x.reason, 'HTTP ' + toString(x.code)) AS detail, x.fetched_at.epochMillis AS fetched_at
ORDER BY since DESC, state

//: awaited
MATCH (s:Status:Webdelta {watch: $watch}) USING INDEX SEEK s:Status(watch, since) WHERE CURRENT(s, $n) AND s.awaited
RETURN collect(s.url) AS urls
