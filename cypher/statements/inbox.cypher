// Changes across all watches, newest first, and what their readers have marked.
// A change is unread while its watch has it as news and the reader has not read it, or once they flag it as unread.
// So counting takes only degrees, however long the history.

//: announce
MATCH (w:Webdelta {unique: $unique}), (snapshot:Snapshot:Webdelta {watch: $watch, number: $n})-[:FOUND]->(c)
USING INDEX SEEK w:Webdelta(unique) USING INDEX SEEK snapshot:Snapshot(watch, number) WHERE c.leads
CREATE (w)-[:HAS_NEWS]->(c)

//: unread
MATCH (w:Watch:Webdelta) WHERE w.removing IS NULL
WITH w.name AS name, COUNT { (w)-[:HAS_NEWS]->() } + coalesce([(w)-[:HAS_READER]->(r) WHERE r.name = $reader |
  COUNT { (r)-[:UNREAD]->() } - COUNT { (r)-[:READ]->() }][0], 0) AS unread
WHERE unread > 0
RETURN collect([name, unread]) AS counts

//: by_time
MATCH (c:Change)
USING INDEX c:Change(place)
WHERE $earliest <= c.place < $latest

//: by_watch
UNWIND keys($watches) AS watch
MATCH (c:Change {watch: watch})
USING INDEX SEEK c:Change(watch, snapshot)
WHERE c.snapshot > 0

//: by_words
// The index cannot hold a long text, so all changes that have one are looked at.
UNWIND [$terms[0], $too_long] AS text
MATCH (c:Change)
USING TEXT INDEX c:Change(words)
WHERE c.words CONTAINS text

//: by_star
MATCH (:Reader:Webdelta {name: $reader})-[:STARRED]->(c)

//: few
WITH c LIMIT $few
RETURN count(*) < $few AS few

//: is_unread
(EXISTS { (c)<-[:UNREAD]-({name: $reader}) }
  OR (EXISTS { (c)<-[:HAS_NEWS]-() } AND NOT EXISTS { (c)<-[:READ]-({name: $reader}) }))

//: is_published
EXISTS { (c)<-[:FOUND]-()<-[:HAS_SNAPSHOT]-(w:Watch) WHERE w.removing IS NULL AND w.name = c.watch }

//: passing
// A change with a date and no time of day has that date in every zone, so its bounds are those of the reader's clock.
WITH c WHERE $earliest <= c.place < $latest AND CASE
  WHEN NOT CASE substring(c.place, 11, 15) WHEN '00:00:00.000000' THEN $dates[0] <= c.place < $dates[1]
    ELSE $times[0] <= c.place < $times[1] END THEN false
  WHEN $narrowed AND $watches[c.watch] IS NULL THEN false
  WHEN $show IN ['major', 'minor'] AND ($show = 'major') <> coalesce(c.leads, false) THEN false
  WHEN $show IN ['major', 'turned-down'] AND ($show = 'turned-down') <> (c.turned_down IS NOT NULL) THEN false
  WHEN $show = 'turned-down' AND NOT coalesce(c.leads, false) THEN false
  WHEN $kind <> '' AND $kind <> CASE WHEN c.moved_from IS NULL THEN c.change ELSE 'moved' END THEN false
  ELSE all(term IN $terms WHERE coalesce(c.long_words, c.words) CONTAINS term)
END AND ($show <> 'unread' OR
  //+ is_unread
) AND
//+ is_published
WITH c ORDER BY c.place DESC LIMIT $limit

//: ids
RETURN collect([c.id, c.place]) AS rows

//: entries
MATCH (c)<-[:FOUND]-(s)
CALL (c) {
  CALL (c) {
    MATCH (p:Page {key: c.key})-[:HAS_VALUE]->(v)
    USING INDEX SEEK p:Page(key)
    WHERE v.since <= c.snapshot AND coalesce(v.until > c.previous, true)
    RETURN v
    UNION ALL
    //+ changes.former_values
    RETURN v
  }
  WITH c, v WHERE v.value IS NOT NULL
  WITH v.name AS name, max(CASE WHEN v.since <= c.previous THEN v.value END) AS old,
    max(CASE WHEN coalesce(v.until > c.snapshot, true) THEN v.value END) AS new
  ORDER BY name
  RETURN collect({name: name, old: old, new: new}) AS values
}
RETURN c {.*, words: null, long_words: null, more_items: null} AS change, s.taken_at.epochSeconds * 1000000 + s.taken_at.microsecond AS taken_at,
  //+ is_unread
  AS unread, EXISTS { (c)<-[:STARRED]-({name: $reader}) } AS starred,
  [(c)<-[note:NOTED]-(r) | [r.name, note.text]] AS notes, values,
  [term IN $terms[..1] | [text IN [coalesce(c.long_words, c.words)] |
    [at IN [size(split(text, term)[0]) - 60] | substring(text, CASE WHEN at > 0 THEN at ELSE 0 END, 140 + size(term))][0]][0]][0] AS near
ORDER BY c.place DESC

//: named
UNWIND $ids AS id
MATCH (c:Change {id: id})
USING INDEX SEEK c:Change(id)
WHERE
//+ is_published

//: one
//+ named
//+ entries

//: mark
// Writing to the Reader first keeps two requests from making the same mark twice.
//+ named
MATCH (c)<-[:FOUND]-()<-[:HAS_SNAPSHOT]-(w)
WITH w, collect(DISTINCT c) AS changes
MERGE (w)-[:HAS_READER]->(r:Reader:Webdelta {watch: w.name, name: $reader})
SET r.marked_at = datetime()
WITH r, changes
UNWIND changes AS c
WITH r, c, EXISTS { (c)<-[:HAS_NEWS]-() } AS news, [(c)<-[m]-(r) WHERE type(m) IN $replaced | m] AS old
FOREACH (m IN old | DELETE m)
FOREACH (kind IN [kind IN $made WHERE kind <> CASE WHEN news THEN 'UNREAD' ELSE 'READ' END] |
  CREATE (r)-[:$(kind) {text: CASE kind WHEN 'NOTED' THEN $note END}]->(c))
RETURN count(c) AS marked

//: hand_over
MATCH (w)-[:HAS_READER]->(r:Reader:Webdelta {name: $of}) WHERE NOT EXISTS { (w)-[:HAS_READER]->({name: $reader}) }
SET r.name = $reader
