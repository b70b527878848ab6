// What the ledger is compared with. A snapshot has a stamp, because its number can be used again. A watch has a
// lineage, which ends when it is removed or restored. Where neither was stored, a date stands in.

//: stamp
coalesce(s.stamp, s.taken_at.epochSeconds)

//: lineage
coalesce(w.lineage, head([(w)-[:HAS_REVISION]->(r {number: 1}) | r.created_at.epochMillis]), 0)

//: heads
MATCH (w:Webdelta:Watch) WHERE w.removing IS NULL
//+ of_head

//: head
MATCH (w:Webdelta {unique: $unique}) USING INDEX SEEK w:Webdelta(unique) WHERE w.name = $watch AND w.removing IS NULL
//+ of_head

//: of_head
OPTIONAL MATCH (s:Snapshot:Webdelta {watch: w.name, number: w.published})
USING INDEX SEEK s:Snapshot(watch, number)
WITH [w.name,
//+ lineage
, w.published,
//+ stamp
] AS row
//+ rows.bundled

//: newest
UNWIND $names AS name
MATCH (w:Webdelta {unique: name.unique}) USING INDEX SEEK w:Webdelta(unique)
WHERE w.name = name.watch AND w.removing IS NULL
WITH [w.name,
//+ lineage
, w.published] + [number IN [w.published, w.published - 1] | COLLECT {
  MATCH (s:Snapshot:Webdelta {watch: w.name, number: number})
  USING INDEX SEEK s:Snapshot(watch, number)
  RETURN
  //+ stamp
}[0]] AS row
//+ rows.bundled

//: history
UNWIND $names AS name
MATCH (w:Webdelta {unique: name.unique}) USING INDEX SEEK w:Webdelta(unique)
WHERE w.name = name.watch AND w.removing IS NULL
WITH [w.name,
//+ lineage
, COLLECT {
  MATCH (w)-[:HAS_SNAPSHOT]->(s) WHERE s.number <= w.published
  RETURN [s.number,
  //+ stamp
  ]
}] AS row
//+ rows.bundled

//: withdrawn
// What was taken out on purpose. The database keeps this, so that every machine learns of it.
OPTIONAL MATCH (schema:Webdelta {unique: 'schema'})
OPTIONAL MATCH (w:Webdelta {unique: $unique}) USING INDEX SEEK w:Webdelta(unique)
RETURN coalesce(schema.ended, []) AS lineages, coalesce(w.undone, []) AS stamps

//: undo
MATCH (w:Webdelta {unique: $unique})-[:HAS_SNAPSHOT]->(s {number: $n}) USING INDEX SEEK w:Webdelta(unique)
SET w.undone = coalesce(w.undone, []) +
//+ stamp

//: end
MATCH (w:Webdelta {unique: $unique}), (schema:Webdelta {unique: 'schema'}) USING INDEX SEEK w:Webdelta(unique)
SET schema.ended = coalesce(schema.ended, []) + [w.name + ' ' +
//+ lineage
]
