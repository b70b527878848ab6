// One property carries every uniqueness rule, so that no constraint binds another program's nodes.

//: version
MATCH (s:Webdelta {unique: 'schema'}) RETURN s.version AS version, s.migrating AS migrating

//: create
CREATE CONSTRAINT webdelta_unique IF NOT EXISTS FOR (n:Webdelta) REQUIRE n.unique IS UNIQUE;
CREATE INDEX webdelta_watch IF NOT EXISTS FOR (n:Webdelta) ON (n.watch);
CREATE INDEX webdelta_touched IF NOT EXISTS FOR (n:Watch) ON (n.touched);
CREATE INDEX webdelta_host IF NOT EXISTS FOR (n:Watch) ON (n.host);
CREATE INDEX webdelta_page IF NOT EXISTS FOR (n:Page) ON (n.key);
CREATE INDEX webdelta_body IF NOT EXISTS FOR (n:Body) ON (n.digest);
CREATE INDEX webdelta_snapshot IF NOT EXISTS FOR (n:Snapshot) ON (n.watch, n.number);
CREATE INDEX webdelta_document IF NOT EXISTS FOR (n:Document) ON (n.watch, n.since);
CREATE INDEX webdelta_status IF NOT EXISTS FOR (n:Status) ON (n.watch, n.since);
CREATE INDEX webdelta_tuple IF NOT EXISTS FOR (n:Tuple) ON (n.watch, n.since);
CREATE INDEX webdelta_item IF NOT EXISTS FOR (n:Item) ON (n.watch, n.since);
CREATE INDEX webdelta_change IF NOT EXISTS FOR (n:Change) ON (n.watch, n.snapshot);
CREATE INDEX webdelta_history IF NOT EXISTS FOR (n:Change) ON (n.key);
CREATE INDEX webdelta_id IF NOT EXISTS FOR (n:Change) ON (n.id);
CREATE INDEX webdelta_inbox IF NOT EXISTS FOR (n:Change) ON (n.place);
CREATE TEXT INDEX webdelta_search IF NOT EXISTS FOR (n:Change) ON (n.words);
CREATE INDEX webdelta_value IF NOT EXISTS FOR (n:Value) ON (n.watch, n.name)

//: wait
CALL db.awaitIndexes(300)

//: mark
// A database that had no such node has nothing to migrate.
MERGE (s:Webdelta {unique: 'schema'})
ON MATCH SET s.migrating = true
SET s:Schema, s.version = $version, s.watch = ''
RETURN s.migrating AS migrating

//: migrating
MATCH (s:Webdelta {unique: 'schema'}) SET s.migrating = true

//: older
MATCH (w:Watch:Webdelta) WHERE coalesce(w.format, 1) < $version AND w.removing IS NULL

//: behind
//+ older
RETURN w.name AS name ORDER BY name

//: format
MATCH (w:Webdelta {unique: $unique}) RETURN coalesce(w.format, 1) AS format

//: migrated
// Writing first waits for a restore that is about to show an older watch.
MATCH (s:Webdelta {unique: 'schema'}) SET s.migrating = true
WITH s WHERE NOT EXISTS { MATCH (w:Watch:Webdelta) WHERE w.swapping IS NOT NULL } AND NOT EXISTS {
  //+ older
}
REMOVE s.migrating
