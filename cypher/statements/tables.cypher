// Two web tables, compared. A side is either stored, under the snapshot number $old or $new, or was
// read again under another query or rule. Then its number is 0 and it comes as parameters.

//: tuples
CALL () {
  MATCH (t:Tuple:Webdelta {watch: $watch}) USING INDEX SEEK t:Tuple(watch, since) WHERE t.since > 0
  WITH t, CURRENT(t, $old) AS old, CURRENT(t, $new) AS new WHERE old OR new
  RETURN t, old, new
  UNION ALL
  UNWIND $old_tuples AS t RETURN t, true AS old, false AS new
  UNION ALL
  UNWIND $new_tuples AS t RETURN t, false AS old, true AS new
}

//: documents
CALL () {
  MATCH (d:Document:Webdelta {watch: $watch}) USING INDEX SEEK d:Document(watch, since) WHERE d.since > 0
  WITH d, CURRENT(d, $old) AS old, CURRENT(d, $new) AS new WHERE old OR new
  RETURN d, old, new
  UNION ALL
  UNWIND $old_pages AS d RETURN d, true AS old, false AS new
  UNION ALL
  UNWIND $new_pages AS d RETURN d, false AS old, true AS new
}

//: shown
{.variables, .bindings, .pages, .sources, .targets}

//: relevant
//+ tuples
UNWIND t.pages AS url
RETURN collect(DISTINCT url) AS urls

//: bound
//+ tuples
UNWIND range(0, size(t.variables) - 1) AS i
RETURN t.variables[i] AS variable, collect(DISTINCT t.bindings[i]) AS pages

//: holding
// The tuples of one side that hold any of $urls, or all of them if that is null.
//+ tuples
WITH t WHERE CASE $side WHEN 'old' THEN old ELSE new END AND ($urls IS NULL OR any(p IN t.pages WHERE p IN $urls))
RETURN t
//+ shown
AS tuple ORDER BY t.bindings, t.key

//: changed
// The pages that are relevant on one side only, or on both but not joinable.
CALL () {
  //+ tuples
  UNWIND t.pages AS url
  RETURN url, max(old) AS was, max(new) AS now, null AS before, null AS after
  UNION ALL
  //+ documents
  RETURN d.url AS url, false AS was, false AS now, CASE WHEN old THEN d END AS before, CASE WHEN new THEN d END AS after
}
WITH url, max(was) AS was, max(now) AS now, collect(before)[0] AS before, collect(after)[0] AS after
WHERE was <> now
  OR (was AND before.identity <> after.identity AND NOT ($edited AND before.fingerprint = after.fingerprint))
WITH url, before, after,
  CASE WHEN NOT was THEN 'added' WHEN NOT now THEN 'removed' ELSE 'modified' END AS change
//+ described

//: described
RETURN url, change, CASE change WHEN 'removed' THEN before.title ELSE after.title END AS title,
  CASE WHEN before.text_digest <> after.text_digest THEN 'content'
       WHEN before.links_digest <> after.links_digest THEN 'links'
       WHEN before.meta_digest <> after.meta_digest THEN 'meta'
       WHEN before.images_digest <> after.images_digest THEN 'images'
       WHEN before.forms_digest <> after.forms_digest THEN 'forms'
       WHEN before.visual_digest <> after.visual_digest THEN 'visual'
       ELSE $identity END AS difference,
  coalesce(before.fingerprint = after.fingerprint, false) AS as_before

//: describe
// What `changed` gives, for the $pages that a match across two snapshot labels has found, as [key, change].
UNWIND $pages AS page
MATCH (p:Page {key: page[0]})-[:HAS_VERSION]->(d)
USING INDEX SEEK p:Page(key)
WITH p.url AS url, page[1] AS change,
  collect(CASE WHEN CURRENT(d, $old) THEN d END)[0] AS before, collect(CASE WHEN CURRENT(d, $new) THEN d END)[0] AS after
//+ described

//: retargeted
// The pages, relevant on both sides, with a link whose permanent redirect led to no page and now leads to another such.
// $moved has the redirects that end elsewhere than before, each with its URL's `link_key` and the keys of both ends.
UNWIND $moved AS moved
MATCH (was:Page {key: moved.was}), (now:Page {key: moved.now})
USING INDEX SEEK was:Page(key) USING INDEX SEEK now:Page(key)
WHERE NOT EXISTS { (was)-[:HAS_VERSION]->(d) WHERE CURRENT(d, $old_number) }
  AND NOT EXISTS { (now)-[:HAS_VERSION]->(d) WHERE CURRENT(d, $new_number) }
MATCH (d)<-[:HAS_VERSION]-(source)-[l:LINKS_TO]->(now)
WHERE CURRENT(l, $new_number) AND CURRENT(d, $new_number) AND moved.url IN HREFS(l, now)
  AND (d.compared IS NULL OR moved.link IN d.compared)
  AND EXISTS { (source)-[k:LINKS_TO]->(was) WHERE CURRENT(k, $old_number) AND moved.url IN HREFS(k, was) }
WITH collect({url: d.url, title: d.title, href: moved.url}) AS links, collect(DISTINCT d.url) AS sources
WHERE links <> []
//+ tuples
UNWIND [p IN t.pages WHERE p IN sources] AS url
WITH links, url, max(old) AS was, max(new) AS now WHERE was AND now
WITH url, [link IN links WHERE link.url = url] AS links
RETURN url, 'modified' AS change, links[0].title AS title, 'links' AS difference, false AS as_before,
  [link IN links | link.href] AS hrefs

//: recorded
// What `changed` gave when snapshot $new was compared with the one before it, if none of that was baseline.
MATCH (c:Change {watch: $watch, snapshot: $new}) USING INDEX SEEK c:Change(watch, snapshot)
WHERE c.change <> 'unchanged' AND c:Webdelta
RETURN c.url AS url, c.change AS change, c.title AS title, c.reason AS difference, false AS as_before

//: reasons
// For each page of $changed: its variables, its shortest route from a start, and why it is in the delta.
// $unreadable are the pages that the old side could not read, and $lost those that the new side lacks.
CALL () {
  //+ tuples
  WITH t, old, new WHERE $one_sided
  UNWIND t.bindings AS url
  WITH url, max(old) AS was, max(new) AS now WHERE was <> now
  RETURN collect(url) AS unsteady
}
//+ tuples
WITH unsteady, t, t.pages AS pages, old, new
UNWIND [i IN range(0, size(pages) - 1) WHERE $changed[pages[i]] IS NOT NULL] AS i
WITH unsteady, t, pages, i, pages[i] AS url, t.parents AS parents
WHERE CASE $changed[url].change WHEN 'removed' THEN old ELSE new END
WITH unsteady, t, pages, i, url,
  [j IN reduce(up = [i], step IN pages | CASE WHEN parents[up[0]] < 0 THEN up ELSE [parents[up[0]]] + up END) | pages[j]] AS route
WITH url,
  min([size(route), route])[1] AS route,
  collect(DISTINCT [j IN range(0, size(t.bindings) - 1) WHERE t.bindings[j] = url | t.variables[j]]) AS bound,
  min(none(j IN range(0, size(t.ends) - 1) WHERE t.targets[j] = i AND pages[t.ends[j]] IN unsteady)) AS steady,
  min(any(p IN CASE WHEN $changed[url].as_before THEN pages ELSE route END WHERE p IN $unreadable)) AS unseen,
  min(any(p IN pages WHERE p IN $lost)) AS lost
WITH url, route, steady, unseen, lost, $changed[url] AS page,
  reduce(names = [], some IN bound | names + [name IN some WHERE NOT name IN names]) AS variables
OPTIONAL MATCH (p:Page {key: page.key})
USING INDEX SEEK p:Page(key)
WITH url, route, page, variables, unseen, lost, steady AND variables = [] AS passed, p.first_seen <= $old_number AS known,
  EXISTS { (p)-[:HAS_STATUS]->(s {state: 'gone'}) WHERE CURRENT(s, $new_number) } AS gone
RETURN url, route, variables,
  CASE WHEN page.change = 'modified' THEN page.difference
       WHEN page.change = 'removed' THEN CASE WHEN gone THEN 'gone' WHEN lost THEN 'unseen' WHEN passed THEN 'rerouted' ELSE 'unmatched' END
       WHEN unseen THEN 'baseline'
       WHEN NOT coalesce(known, false) THEN 'new'
       WHEN passed THEN 'rerouted'
       ELSE 'matched' END AS reason
ORDER BY url

//: holders
// For each page, the old and the new tuples that hold it.
//+ tuples
UNWIND t.pages AS url
WITH url, collect(CASE WHEN old THEN t END) AS olds, collect(CASE WHEN new THEN t END) AS news
WHERE olds <> [] AND news <> []

//: join
// A pair is given at the first joinable page that it shares, so nothing quadratic is held to drop repeats.
//+ holders
  AND NOT url IN $modified
WITH url, olds, news ORDER BY url
UNWIND olds AS before
UNWIND news AS after
WITH before, after
WHERE url = head([p IN before.pages WHERE p IN after.pages AND NOT p IN $modified])
//+ pairs

//: pairs
RETURN before
//+ shown
AS old, after
//+ shown
AS new

//: outer_join
CALL () {
  //+ tuples
  UNWIND t.pages AS url
  WITH url, max(old) AS was, max(new) AS now WHERE was AND now AND NOT url IN $modified
  RETURN collect(url) AS joinable
}
//+ tuples
WITH t WHERE CASE $side WHEN 'old' THEN old ELSE new END AND none(p IN t.pages WHERE p IN joinable)
RETURN t
//+ shown
AS tuple ORDER BY t.bindings, t.key

//: modified_pairs
//+ tuples
WITH t, old, new WHERE any(p IN t.pages WHERE p IN $modified)
WITH t.bindings AS bindings, t.variables AS variables,
  collect(CASE WHEN old THEN t END) AS olds, collect(CASE WHEN new THEN t END) AS news
UNWIND olds AS before
UNWIND news AS after
WITH before, after ORDER BY before.bindings, before.key, after.key
WHERE any(p IN before.pages WHERE p IN $modified AND p IN after.pages)
//+ pairs

//: modified_elsewhere
// One old and one new tuple for each of $urls.
//+ tuples
WITH t, old, new ORDER BY t.bindings, t.key
UNWIND [p IN t.pages WHERE p IN $urls] AS url
WITH url, collect(CASE WHEN old THEN t END)[0] AS before, collect(CASE WHEN new THEN t END)[0] AS after
WITH DISTINCT before, after ORDER BY before.bindings, after.bindings
//+ pairs

//: broken
// Links from a relevant page to one that is gone, unless they were so before or could not be checked.
MATCH (target:Page)-[:HAS_STATUS]->(s:Status:Webdelta {watch: $watch})
WHERE CURRENT(s, $new_number) AND s.state = 'gone'
WITH target, s.code AS status, target.url IN $unreadable OR EXISTS {
  (target)-[:HAS_STATUS]->(earlier {state: 'gone'}) WHERE CURRENT(earlier, $old_number)
} AS was_gone
MATCH (source)-[l:LINKS_TO]->(target) WHERE CURRENT(l, $new_number) AND NOT source.url IN $baseline
WITH source.url AS url, HREFS(l, target)[0] AS href, status,
  was_gone AND EXISTS { (source)-[k:LINKS_TO]->(target) WHERE CURRENT(k, $old_number) } AS as_before
WHERE url IN $added OR NOT as_before
WITH collect({source: url, target: href, status: status}) AS links, collect(DISTINCT url) AS sources
WHERE links <> []
//+ tuples
WITH links, sources, t WHERE new
UNWIND [p IN t.pages WHERE p IN sources] AS url
WITH collect(DISTINCT url) AS relevant, collect(links)[0] AS links
UNWIND [link IN links WHERE link.source IN relevant] AS link
RETURN link.source AS source, link.target AS target, link.status AS status
ORDER BY source, target

//: cited
// The sections that links cite on the pages whose version differs between the two sides.
MATCH (p)-[:HAS_VERSION]->(d:Document:Webdelta {watch: $watch}) USING INDEX SEEK d:Document(watch, since)
WHERE d.since > $old_number AND CURRENT(d, $new_number)
  AND EXISTS { (p)-[:HAS_VERSION]->(before) WHERE CURRENT(before, $old_number) }
MATCH (p)<-[l:LINKS_TO]-() WHERE l.fragments IS NOT NULL AND CURRENT(l, $new_number)
UNWIND l.fragments AS fragment
WITH p, collect(DISTINCT fragment) AS fragments
WITH [p.url, fragments] AS row
//+ rows.bundled

//: citing
// Each of $lost is the key of a page, and the sections that it no longer has.
UNWIND $lost AS lost
MATCH (source)-[l:LINKS_TO]->(p:Page {key: lost[0]}) USING INDEX SEEK p:Page(key)
WHERE CURRENT(l, $new_number)
UNWIND [fragment IN l.fragments WHERE fragment IN lost[1]] AS fragment
RETURN source.url AS source, p.url AS target, fragment ORDER BY source, target, fragment
