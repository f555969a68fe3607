// Builds the box's text and tables. Users' text only ever enters the page as text nodes.
const MOST_NAMED = 3;

const byId = (id) => document.getElementById(id);

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function table(headers, rows) {
  const head = element("tr", "", ...headers.map((text, i) => element("th", i ? "" : "label", text)));
  const body = rows.map(({ className, cells }) =>
    element("tr", className, ...cells.map((cell, i) => element("td", i ? "" : "label", ...[cell].flat()))));
  return element("table", "", element("thead", "", head), element("tbody", "", ...body));
}

function series(names) {
  if (names.length > MOST_NAMED) return `${names.slice(0, MOST_NAMED).join(", ")} and ${names.length - MOST_NAMED} more`;
  return names.length > 1 ? `${names.slice(0, -1).join(", ")} and ${names.at(-1)}` : names[0];
}

function sentences(...parts) {
  return parts.filter(Boolean).join(" ");
}
