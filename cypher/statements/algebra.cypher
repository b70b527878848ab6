// The web algebra. Each statement takes tuples as parameters, and gives tuples in the same form:
// {variables, bindings, pages, links: [[source, target, label]], versions}, with `versions` in step with `pages`.

//: versions
UNWIND $keys AS key
MATCH (p:Page {key: key})-[:HAS_VERSION]->(d)
USING INDEX SEEK p:Page(key)
WHERE CURRENT(d, $n)
RETURN d {.url, .title, .identity, .fingerprint, .text_digest} AS page

//: select
// $passing lists, for each variable, the versions that satisfy its predicates. Under '' any page will do.
UNWIND $tuples AS t
WITH t WHERE all(name IN keys($passing) WHERE any(i IN range(0, size(t.pages) - 1) WHERE
  (name = '' OR any(j IN range(0, size(t.variables) - 1) WHERE t.variables[j] = name AND t.bindings[j] = t.pages[i]))
  AND $passing[name][t.versions[i].id + ' ' + t.pages[i]] IS NOT NULL))
RETURN t

//: project
// A link stays if it lies on the way from one page that is kept to another.
UNWIND $tuples AS t
WITH t, [i IN range(0, size(t.variables) - 1) WHERE t.variables[i] IN $variables] AS kept WHERE kept <> []
WITH t, kept, [i IN kept | t.bindings[i]] AS bound
WITH t, kept, bound,
  reduce(seen = bound, step IN t.pages | seen + [l IN t.links WHERE l[0] IN seen AND NOT l[1] IN seen | l[1]]) AS after,
  reduce(seen = bound, step IN t.pages | seen + [l IN t.links WHERE l[1] IN seen AND NOT l[0] IN seen | l[0]]) AS before
WITH t, kept, bound, [i IN range(0, size(t.pages) - 1) WHERE t.pages[i] IN after AND t.pages[i] IN before] AS staying,
  [l IN t.links WHERE l[0] IN after AND l[1] IN before] AS links
WITH {
  variables: [i IN kept | t.variables[i]], bindings: bound, links: links,
  pages: [i IN staying | t.pages[i]], versions: [i IN staying | t.versions[i]]
} AS t, true AS left
//+ grouped
RETURN t ORDER BY t.bindings, shape

//: grouped
// Tuples are equal when they bind the same URLs to the same variables, and link the same pages.
WITH t, left, COLLECT {
  UNWIND [i IN range(0, size(t.variables) - 1) | t.variables[i] + '=' + t.bindings[i]] + [l IN t.links | l[0] + ' ' + l[1]] AS part
  RETURN part ORDER BY part
} AS shape
WITH shape, max(left) AS in_left, NOT min(left) AS in_right,
  coalesce(collect(CASE WHEN left THEN t END)[0], collect(t)[0]) AS t

//: both
CALL () {
  UNWIND $left AS t RETURN t, true AS left
  UNION ALL
  UNWIND $right AS t RETURN t, false AS left
}

//: combine
//+ both
//+ grouped
WHERE CASE $operator WHEN 'union' THEN true WHEN 'intersect' THEN in_left AND in_right ELSE NOT in_right END
RETURN t ORDER BY t.bindings, shape

//: sharing
// The places of the left and the right tuples that share a joinable page, for each such page.
CALL () {
  UNWIND range(0, size($left) - 1) AS place RETURN place, $left[place] AS t, true AS left
  UNION ALL
  UNWIND range(0, size($right) - 1) AS place RETURN place, $right[place] AS t, false AS left
}
UNWIND range(0, size(t.pages) - 1) AS i
WITH place, left, t.pages[i] AS url, t.versions[i] AS v
UNWIND [name IN $marks | v[name]] AS mark
WITH url, mark,
  collect(DISTINCT CASE WHEN left THEN place END) AS lefts, collect(DISTINCT CASE WHEN NOT left THEN place END) AS rights
WHERE lefts <> [] AND rights <> []

//: join
//+ sharing
UNWIND lefts AS place
WITH place, collect(rights) AS groups ORDER BY place
UNWIND COLLECT { UNWIND groups AS group UNWIND group AS other RETURN DISTINCT other ORDER BY other } AS other
WITH $left[place] AS a, $right[other] AS b
WITH a, b, [i IN range(0, size(b.pages) - 1) WHERE NOT b.pages[i] IN a.pages] AS more
RETURN {
  variables: a.variables + [name IN b.variables | $renamed[name]], bindings: a.bindings + b.bindings,
  links: a.links + [l IN b.links WHERE none(k IN a.links WHERE k[..2] = l[..2])],
  pages: a.pages + [i IN more | b.pages[i]], versions: a.versions + [i IN more | b.versions[i]]
} AS t

//: outer_join
//+ sharing
UNWIND CASE $side WHEN 'left' THEN lefts ELSE rights END AS place
WITH collect(DISTINCT place) AS joined
WITH joined, CASE $side WHEN 'left' THEN $left ELSE $right END AS tuples
UNWIND range(0, size(tuples) - 1) AS place
WITH tuples[place] AS t WHERE NOT place IN joined
RETURN t

//: rebase
UNWIND $tuples AS t
CALL (t) {
  UNWIND [t.bindings, t.pages] + [l IN t.links | l[..2]] AS urls
  RETURN collect([url IN urls | CASE WHEN url STARTS WITH $old THEN $new + substring(url, size($old)) ELSE url END]) AS moved
}
RETURN t {
  .variables, .versions, bindings: moved[0], pages: moved[1],
  links: [i IN range(0, size(t.links) - 1) | moved[i + 2] + t.links[i][2]]
} AS t
