//: chain
// The body `b` and its bases, as `graphstore.bodies.Chain` has them.
[x IN [b] + [(b)-[:BASED_ON]->(base) | base] + [(b)-[:BASED_ON]->()-[:BASED_ON]->(base) | base] |
  [x.digest, CASE WHEN x = b OR NOT x.digest STARTS WITH 'sample:' THEN x.data END]]

//: by_digest
UNWIND $digests AS digest
MATCH (b:Body:Webdelta {digest: digest, watch: $watch}) USING INDEX SEEK b:Body(digest)
RETURN
//+ chain
AS chain

//: of_pages
// What hangs on each page's version by one of the relationships $types.
UNWIND $keys AS key
MATCH (p:Page {key: key})-[:HAS_VERSION]->(d)-[r]->(b) USING INDEX SEEK p:Page(key)
WHERE CURRENT(d, $n) AND type(r) IN $types
RETURN p.url AS url, type(r) AS type,
//+ chain
AS chain

//: create
// This does without MERGE, which takes no hint. The lease keeps other writers away.
UNWIND $parts AS part
UNWIND part.rows AS row
WITH part.watch AS watch, row.digest AS digest, collect(row)[0] AS row
OPTIONAL MATCH (known:Body:Webdelta {digest: digest, watch: watch}) USING INDEX SEEK known:Body(digest)
WITH watch, row WHERE known IS NULL
CREATE (b:Body:Webdelta {digest: row.digest, watch: watch, data: row.data, payload: row.payload})
WITH collect(CASE WHEN row.base IS NOT NULL THEN [b, row.base] END) AS based
UNWIND based AS one
WITH one[0] AS b, one[1] AS digest
MATCH (base:Body:Webdelta {digest: digest, watch: b.watch}) USING INDEX SEEK base:Body(digest)
CREATE (b)-[:BASED_ON]->(base)

//: many
// The bodies with these $digests and all their bases, each once.
UNWIND $digests AS digest
MATCH (b:Body:Webdelta {digest: digest, watch: $watch}) USING INDEX SEEK b:Body(digest)
UNWIND [b] + [(b)-[:BASED_ON]->(base) | base] + [(b)-[:BASED_ON]->()-[:BASED_ON]->(base) | base] AS body
WITH DISTINCT body
WITH [body.digest, body.data, [(body)-[:BASED_ON]->(base) | base.digest][0]] AS row
//+ rows.bundled
