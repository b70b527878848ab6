//: bound
// The pages bound to a variable in one snapshot, with the number at which each one's version began.
// No variable stands for all relevant pages.
CALL () {
  MATCH (t:Tuple:Webdelta {watch: $watch}) USING INDEX SEEK t:Tuple(watch, since) WHERE CURRENT(t, $n)
  UNWIND CASE $variable WHEN '' THEN t.pages
    ELSE [i IN range(0, size(t.variables) - 1) WHERE t.variables[i] = $variable | t.bindings[i]] END AS url
  RETURN url, true AS bound, null AS since
  UNION ALL
  MATCH (d:Document:Webdelta {watch: $watch}) USING INDEX SEEK d:Document(watch, since) WHERE CURRENT(d, $n)
  RETURN d.url AS url, false AS bound, d.since AS since
}
WITH url, max(bound) AS bound, max(since) AS since WHERE bound
RETURN url, since

//: open
MATCH (v:Value:Webdelta {watch: $watch, name: $name}) USING INDEX SEEK v:Value(watch, name) WHERE v.until IS NULL
RETURN v.url AS url, elementId(v) AS id, v.value AS value, v.reason AS reason

//: create
UNWIND $rows AS row
MATCH (p:Page {key: row.key})
USING INDEX SEEK p:Page(key)
CREATE (p)-[:HAS_VALUE]->(v:Value:Webdelta {watch: $watch, name: $name, url: p.url, since: $n})
SET v += row.found

//: find_from
MATCH (v:Value:Webdelta {watch: $watch, name: $name}) USING INDEX SEEK v:Value(watch, name)
WHERE v.since >= $n OR v.until >= $n
RETURN elementId(v) AS id

//: filled
MATCH (w:Webdelta {unique: $unique}) USING INDEX SEEK w:Webdelta(unique) RETURN coalesce(w.values, []) AS definitions

//: intervals
MATCH (v:Value:Webdelta {watch: $watch, name: $name}) USING INDEX SEEK v:Value(watch, name)
WHERE v.since <= $last AND coalesce(v.until, $first + 1) > $first
WITH v ORDER BY v.since
WITH v.url AS url, collect([v.since, v.until, v.value, v.reason]) AS intervals, last(collect(v.title)) AS title
WHERE any(interval IN intervals WHERE coalesce(interval[2], interval[3]) IS NOT NULL)
RETURN url, title, intervals ORDER BY url
