// Builds the what-if box's text and tables. Users' text only ever enters the page as text nodes.
const MOST_NAMED = 3;

const byId = (id) => document.getElementById(id);

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

// Returns a table element whose first column holds labels. Each row has `cells`, and may have a `className`.
function table(headers, rows) {
  const head = element("tr", "", ...headers.map((text, i) => element("th", i ? "" : "label", text)));
  const body = rows.map(({ className, cells }) =>
    element("tr", className, ...cells.map((cell, i) => element("td", i ? "" : "label", ...[cell].flat()))));
  return element("table", "", element("thead", "", head), element("tbody", "", ...body));
}

// Returns names as a list in words, such as "a, b, c and 2 more".
function series(names) {
  if (names.length > MOST_NAMED) return `${names.slice(0, MOST_NAMED).join(", ")} and ${names.length - MOST_NAMED} more`;
  return names.length > 1 ? `${names.slice(0, -1).join(", ")} and ${names.at(-1)}` : names[0];
}

// Joins the parts with spaces, leaving out any that is empty or false.
function sentences(...parts) {
  return parts.filter(Boolean).join(" ");
}
