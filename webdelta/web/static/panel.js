// The forms for the selected page or connectivity of a drawing. They change it in place and call `edited`.
import { el } from "/viewer/graph.js";

const PAGE_ATTRIBUTES = ["title", "text", "url", "url.host", "url.path", "url.filename", "format", "size", "date", "html.body.h1"];
const LINK_ATTRIBUTES = ["label", "url", "rel", "type", "region"];
const OPERATORS = ["CONTAINS", "EQUALS", "STARTS WITH", "ENDS WITH", "MATCHES", "IN", "ATTRCONT", "EXISTS", "<", "<=", ">", ">="];

const field = (label, attributes, change) => el("input", { "aria-label": label, ...attributes, oninput: (event) => change(event.target.value) });

// A value and a filter name their page as `p[…]`, and the setting `report` by its bare name.
function renamed(line, old, name) {
  if (/^\w+::report /.test(line)) return line.replace(/"(.*)"/, (_, variable) => `"${variable === old ? name : variable}"`);
  if (!/^(VALUE |\w+::notify_where )/.test(line)) return line;
  return line.replace(/(?<=^VALUE \S+ = \w+ |EQUALS "|AND |NOT )([^\s["]+)\[/g, (whole, variable) => (variable === old ? `${name}[` : whole));
}

function testRows(variable, attributes, editor) {
  const rows = variable.tests.map((test, index) => {
    const change = (values) => (Object.assign(test, values), editor.edited());
    const operators = OPERATORS.flatMap((name) => [name, `NOT ${name}`]).map((name) => el("option", { selected: name === test.operator }, name));
    return el("div", { class: "test" },
      field("Attribute", { value: test.attribute, list: "attributes" }, (attribute) => change({ attribute })),
      el("select", { "aria-label": "Operator", onchange: (event) => change({ operator: event.target.value }) }, operators),
      el("button", { "aria-label": "Remove this predicate", onclick: () => (variable.tests.splice(index, 1), editor.edited(true)) }, "×"),
      field("Value", { value: test.values.join(" | "), placeholder: "Value; for IN, several with | between" }, (value) =>
        change({ values: test.operator.endsWith("IN") ? value.split("|").map((one) => one.trim()) : [value] })));
  });
  const add = () => (variable.tests.push({ attribute: attributes[0], operator: "CONTAINS", values: [""] }), editor.edited(true));
  return [el("h3", {}, "Predicates"), ...rows, el("button", { onclick: add }, "Add a predicate"),
    el("datalist", { id: "attributes" }, attributes.map((name) => el("option", { value: name })))];
}

export function pagePanel(drawing, page, editor) {
  const others = drawing.pages.filter((other) => other !== page).map((other) => other.name);
  function rename(name) {
    if (!name || drawing.pages.some((other) => other.name === name)) return;
    for (const edge of drawing.edges) for (const end of ["source", "target"]) if (edge[end] === page.name) edge[end] = name;
    drawing.settings = drawing.settings.map((line) => renamed(line, page.name, name));
    page.name = editor.selected = name;
    editor.edited();
  }
  function remove() {
    drawing.pages.splice(drawing.pages.indexOf(page), 1);
    drawing.edges = drawing.edges.filter((edge) => edge.source !== page.name && edge.target !== page.name);
    editor.edited(true);
  }
  return [
    el("div", { class: "tools" }, el("h2", {}, "Page"), field("Variable", { value: page.name, size: 8 }, rename), el("button", { class: "last", onclick: remove }, "Delete")),
    ...testRows(page, PAGE_ATTRIBUTES, editor),
    el("h3", {}, "Join to"),
    el("div", { class: "tools" }, others.map((name) => el("button", { "aria-label": `Join to ${name}`, onclick: () => editor.join(page.name, name) }, name))),
  ];
}

export function edgePanel(drawing, edge, editor) {
  const number = (name, label, min) =>
    el("label", {}, `${label} `, field(label, { type: "number", min, max: 100, value: edge[name] }, (value) => ((edge[name] = Math.trunc(Number(value))), editor.edited())));
  const named = (event) => ((edge.link = event.target.value.trim()), editor.edited(true));
  if (edge.link && !drawing.links.some((link) => link.name === edge.link)) drawing.links.push({ name: edge.link, tests: [] });
  const link = drawing.links.find((one) => one.name === edge.link);
  return [
    el("div", { class: "tools" }, el("h2", {}, `${edge.source} → ${edge.target}`),
      el("button", { class: "last", onclick: () => (drawing.edges.splice(drawing.edges.indexOf(edge), 1), editor.edited(true)) }, "Delete")),
    el("p", { class: "tools" }, number("least", "Least links", 0), number("most", "Most links", 0)),
    el("p", { class: "tools" }, number("alternative", "Alternative", 1),
      el("label", {}, "Link variable ", el("input", { value: edge.link, size: 4, onchange: named }))),
    el("label", { class: "switch" }, el("input", { type: "checkbox", checked: Boolean(edge.negated), onchange: (event) => ((edge.negated = event.target.checked), editor.edited()) }),
      ` There must be no such ${edge.target}`),
    ...(link ? testRows(link, LINK_ATTRIBUTES, editor) : [el("p", { class: "quiet" }, "Name a link variable to set predicates on the links.")]),
  ];
}
