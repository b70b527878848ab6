// Questions to the Change nodes of the snapshots from $first to $last.

//: in_range
MATCH (c:Change {watch: $watch}) USING INDEX SEEK c:Change(watch, snapshot)
WHERE $first <= c.snapshot <= $last AND c.change <> 'unchanged' AND c:Webdelta

//: shown
WITH c, values ORDER BY c.snapshot, c.importance DESC, c.url
// As `rows.bundled`, but the edits are read only for the bundle that is being sent.
WITH collect([c, values]) AS rows
UNWIND range(0, size(rows) - 1, 100) AS first
RETURN [row IN rows[first..first + 100] | [c IN row[..1] | c {.*, words: null, long_words: null}] + [row[1]]] AS rows

//: filtered
//+ in_range
  AND ($kinds = [] OR c.change IN $kinds OR ('moved' IN $kinds AND coalesce(c.moved_from, c.moved_to) IS NOT NULL))
  AND ($reasons = [] OR c.reason IN $reasons)
  AND ($significances = [] OR coalesce(c.significance, 'major') IN $significances
    OR ('news' IN $significances AND (c.leads OR c.significance = 'major')))
  AND ($variables = [] OR any(name IN c.variables WHERE name IN $variables))

//: changes
//+ filtered
WITH c, [] AS values
//+ shown

//: last_known
// The latest span up to snapshot `old` in which the value `name` was not missing.
reduce(best = null, span IN spans | CASE
  WHEN span[2] = name AND span[3] IS NOT NULL AND span[0] <= old AND span[0] > coalesce(best[0], 0) THEN span ELSE best END)

//: former_values
// Those that a page had at its old address, just before it moved.
WITH c WHERE c.moved_from IS NOT NULL
MATCH (twin:Change {watch: c.watch, snapshot: c.snapshot, url: c.moved_from}) USING INDEX SEEK twin:Change(watch, snapshot)
MATCH (was:Page {key: twin.key})-[:HAS_VALUE]->(v) USING INDEX SEEK was:Page(key)
WHERE CURRENT(v, c.previous)

//: have_moved
// Whether `values` pass all of the $movements. Rounding keeps 19.99 - 18.99 from being more than 1.
all(m IN $movements WHERE any(v IN values WHERE v.name = m.name AND m.negated <> coalesce(CASE
  WHEN m.test = 'changed' THEN v.last <> v.new
  WHEN NOT (v.last IS :: FLOAT AND v.new IS :: FLOAT) THEN false
  WHEN m.test = 'below' THEN v.new < m.amount <= v.last
  WHEN m.test = 'above' THEN v.new > m.amount >= v.last
  WHEN v.last = v.new THEN false
  ELSE any(excess IN [round(
    CASE m.test WHEN 'fell' THEN v.last - v.new ELSE v.new - v.last END
    - CASE WHEN m.percent THEN abs(v.last) * m.amount / 100 ELSE m.amount END, 8
  )] WHERE excess > 0 OR (excess = 0 AND NOT m.strict))
END, false)))

//: moved
UNWIND $rows AS values
RETURN collect(
//+ have_moved
) AS passing

//: changes_with_values
// A page's spans are narrowed for 32 changes at a time, or one that changes in every snapshot would cost their square.
// A change with items passes, since one of those may have moved.
//+ filtered
WITH c ORDER BY c.snapshot
WITH c.key AS key, collect(c) AS changes
MATCH (p:Page {key: key})
USING INDEX SEEK p:Page(key)
WITH changes, [(p)-[:HAS_VALUE]->(v) | [v.since, coalesce(v.until, $last + 1), v.name, v.value]] AS spans
UNWIND range(0, size(changes) - 1, 32) AS first
WITH changes[first..first + 32] AS changes, spans
WITH changes, changes[0].previous AS old, changes[-1].snapshot AS new, spans
WITH changes, [span IN spans WHERE span[0] <= new AND old < span[1]] + [
  span IN [name IN $names | 
    //+ last_known
  ] WHERE span IS NOT NULL
] AS spans
UNWIND changes AS c
CALL (c) {
  //+ former_values
  RETURN collect([v.since, c.snapshot, v.name, v.value]) AS former
}
WITH c, c.previous AS old, c.snapshot AS new, former + spans AS spans
WITH c, old, new, spans, [span IN spans WHERE span[0] <= new AND old < span[1]] AS near
WITH c, [name IN $names | {
  name: name,
  last:
    //+ last_known
    [3],
  old: [span IN near WHERE span[2] = name AND span[0] <= old][0][3],
  new: [span IN near WHERE span[2] = name AND new < span[1]][0][3]
}] AS values
WHERE c.items IS NOT NULL OR
//+ have_moved
WITH c, [v IN values WHERE coalesce(v.old, v.new) IS NOT NULL] AS values
//+ shown

//: of_page
MATCH (c:Change {key: $key})
USING INDEX SEEK c:Change(key)
WHERE c.snapshot <= $last AND c.change <> 'unchanged' AND c:Webdelta
WITH c, [] AS values
//+ shown

//: latest_major
MATCH (c:Change {watch: $watch}) USING INDEX SEEK c:Change(watch, snapshot)
WHERE 0 < c.snapshot <= $last AND c.change = 'modified' AND c:Major:Webdelta
RETURN c {.*, words: null, long_words: null, items: null, more_items: null} AS node ORDER BY c.snapshot DESC LIMIT $most

//: site_wide
MATCH (s:Snapshot:Webdelta {watch: $watch, number: $n}) USING INDEX SEEK s:Snapshot(watch, number)
RETURN s.site_wide AS edits

//: latest_of_pages
UNWIND $keys AS key
CALL (key) {
  MATCH (c:Change {key: key}) USING INDEX SEEK c:Change(key)
  WHERE c.snapshot <= $last AND NOT c:Unchanged AND c:Webdelta
  RETURN c ORDER BY c.snapshot DESC LIMIT $most
}
MATCH (c)<-[:FOUND]-(s)
WITH [c {.*, words: null, long_words: null, items: null, more_items: null}, s.taken_at.epochSeconds] AS row
//+ rows.bundled

//: nodes
MATCH (c:Change {watch: $watch, snapshot: $n}) USING INDEX SEEK c:Change(watch, snapshot) WHERE c:Webdelta
WITH [c.url, elementId(c)] AS row
//+ rows.bundled

//: undescribed
MATCH (watch:Webdelta {unique: $unique})-[:HAS_SNAPSHOT]->(s) USING INDEX SEEK watch:Webdelta(unique)
WHERE s.site_wide IS NULL AND s.added + s.removed + s.modified > 0
RETURN s.number AS number ORDER BY number

//: partners
// The bindings of the tuples of snapshot $n that bind one of $urls.
MATCH (t:Tuple:Webdelta {watch: $watch}) USING INDEX SEEK t:Tuple(watch, since)
WHERE CURRENT(t, $n) AND any(url IN t.bindings WHERE url IN $urls)
RETURN t.variables AS variables, t.bindings AS bindings

//: volatile
//+ in_range
WITH c.url AS url, count(*) AS changes, max([c.snapshot, c.title]) AS latest
WITH url, changes, latest ORDER BY changes DESC, url
WITH url, changes, latest, split(split(url, '?')[0], '/')[..-1] AS steps
WITH {url: url, title: latest[1], changes: changes, last: latest[0]} AS page,
  reduce(folder = '', step IN steps | folder + step + '/') AS folder
WITH collect(page) AS pages, collect({folder: folder, changes: page.changes}) AS places
CALL (places) {
  UNWIND places AS place
  WITH place.folder AS url, sum(place.changes) AS changes, count(*) AS pages ORDER BY changes DESC, url LIMIT $top
  RETURN collect({url: url, changes: changes, pages: pages}) AS folders
}
RETURN pages[..$top] AS pages, folders
