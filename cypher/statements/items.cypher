// Item nodes. Each is one version of an item on one page that lists it.

//: open
UNWIND $keys AS key
MATCH (p:Page {key: key})-[:LISTS]->(i)
USING INDEX SEEK p:Page(key)
WHERE i.until IS NULL
WITH [p.url, i.key, i.list, i.digest, elementId(i)] AS row
//+ rows.bundled

//: create
// Each row is the page that lists it, the page that it links to, and its properties.
//+ pages.rows
MATCH (p) WHERE elementId(p) = row[0]
CREATE (p)-[:LISTS]->(i:Item:Webdelta {watch: part.watch, listed_on: p.url, since: part.n})
SET i += row[2]
WITH i, row WHERE row[1] IS NOT NULL
MATCH (own) WHERE elementId(own) = row[1]
CREATE (i)-[:ABOUT]->(own)

//: follow_redirects
// Each row is the key of a page that was taken for the end of a link, that link, and the key of its real end.
UNWIND $rows AS row
MATCH (i:Item {since: $n, url: row[1]})-[about:ABOUT]->(was:Page {key: row[0]}), (own:Page {key: row[2]})
USING INDEX SEEK was:Page(key) USING INDEX SEEK own:Page(key)
CREATE (i)-[:ABOUT]->(own)
DELETE about

//: of_watch
MATCH (i:Item:Webdelta {watch: $watch}) USING INDEX SEEK i:Item(watch, since)

//: pages
//+ of_watch
WHERE CURRENT(i, $n)
RETURN collect(DISTINCT i.listed_on) AS urls

//: sides
// Each `item` that stands on the old side (`was`) or the new (`now`). $changed has the change of each page whose
// items may differ, and those of the other $relevant pages stand on both sides. With $given, the items of the
// changed pages are those, and not the stored ones. A list in $earlier has its old side at that snapshot.
CALL () {
  //+ of_watch
  WHERE i.since <= $last
  WITH i, $changed[i.listed_on] AS change, CURRENT(i, $new) AS stands, coalesce($earlier[i.list], $old) AS old
  WHERE CASE WHEN change IS NULL THEN $relevant[i.listed_on] IS NOT NULL ELSE $given IS NULL END
  RETURN i AS item, i.until AS until,
    CASE WHEN change IS NULL THEN stands ELSE (change <> 'added' OR old < $old) AND CURRENT(i, old) END AS was,
    stands AND coalesce(change, '') <> 'removed' AS now
  UNION ALL
  UNWIND $given AS item
  RETURN item, null AS until, item.is_old AS was, NOT item.is_old AS now
}

//: lists
// For each page and list: how many items it had and has, and the last snapshot before the old one in which it lost any.
//+ sides
RETURN item.listed_on AS page, item.list AS list, count(CASE WHEN was THEN 1 END) AS was,
  count(CASE WHEN now THEN 1 END) AS now, max(CASE WHEN until <= $old THEN until - 1 END) AS lost

//: changed
// An item with a link is the same in every list, and any other only within its own. If a list of a start page has
// an item, only such lists say whether it came or went. One that was on a list with an $unread page has not come.
//+ sides
WITH item, was, now, until <= $old AND $unread[item.list] IS NOT NULL AS before WHERE was OR now OR before
WITH item, was, now, before ORDER BY size(item.listed_on), item.listed_on
WITH CASE WHEN item.url IS NULL THEN item.list END AS scope, item.key AS key, item.list AS list,
  collect(CASE WHEN was THEN item END) AS was, collect(CASE WHEN now THEN item END) AS now, max(before) AS before
WITH scope, key, collect({list: list, was: was, now: now}) AS lists, max(before) AS before,
  max([i IN was | i.listed_on + i.digest] <> [i IN now | i.listed_on + i.digest]) AS differs
WHERE differs
WITH before, [l IN lists WHERE $starts[l.list] IS NOT NULL AND l.was + l.now <> []] AS starting, lists
WITH before, CASE starting WHEN [] THEN lists ELSE starting END AS deciding,
  starting + [l IN lists WHERE $starts[l.list] IS NULL] AS lists
WITH lists, CASE
  WHEN all(l IN deciding WHERE l.was = []) THEN CASE WHEN before THEN 'moved' ELSE 'added' END
  WHEN all(l IN deciding WHERE l.now = []) THEN 'removed'
  WHEN any(l IN lists WHERE l.was <> [] AND any(i IN l.now WHERE none(o IN l.was WHERE o.digest = i.digest))) THEN 'modified'
  ELSE 'moved' END AS change
WITH [change, [side IN ['was', 'now'] | reduce(found = [], l IN lists | found + [i IN l[side] |
  [i.key, i.title, i.url, i.fields, i.listed_on, i.list, i.likeness]])]] AS row
//+ rows.bundled

//: paired
// Of the items that went and those that came, the pairs that alone have some mark. Each row is [mark, has come, number].
UNWIND $rows AS row
WITH row[0] AS mark, collect(CASE WHEN NOT row[1] THEN row[2] END) AS went, collect(CASE WHEN row[1] THEN row[2] END) AS came
WHERE size(went) = 1 AND size(came) = 1
RETURN collect(went + came) AS pairs

//: are_priced
//+ of_watch
WHERE i.since <= $last AND coalesce(i.until, $first + 1) > $first AND i.price IS NOT NULL
RETURN true AS found LIMIT 1

//: prices
// As `values.intervals`. Those of an item that several pages list overlap.
//+ of_watch
WHERE i.since <= $last AND coalesce(i.until, $first + 1) > $first AND i.price IS NOT NULL
WITH i ORDER BY i.since, size(i.listed_on), i.listed_on
WITH coalesce(i.url, i.list + '#' + i.key) AS url, collect([i.since, i.until, i.price]) AS intervals,
  max([i.since, i.title])[1] AS title
RETURN url, title, intervals ORDER BY url
