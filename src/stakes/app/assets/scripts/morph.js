// Makes the page match new markup in place, so that focus, the caret, scrolling and open folds all stay.
const byId = (id) => document.getElementById(id);

// Updates the node `old` to match `fresh`. An element marked data-scripted belongs to a script, and is left alone.
function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
  } else if (!old.hasAttribute("data-scripted")) {
    const { value, checked } = fresh;
    if (!(old.matches("select") && old.isEqualNode(fresh))) {
      copyAttributes(old, fresh);
      morphChildren(old, fresh);
    }
    if (old.matches("[type=checkbox], [type=radio]")) old.checked = checked;
    else if (old.matches("[type=text], select, textarea") && old.value !== value) old.value = value;
  }
}

// Gives `old` the attributes of `fresh`, except "open": whether a section is collapsed is up to the user.
function copyAttributes(old, fresh) {
  for (const name of old.getAttributeNames()) {
    if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (name !== "open" && old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
}

// Updates the children of `old` to match those of `fresh`.
// A child is reused if it has the same tag and id or, lacking an id, is the next with its tag.
function morphChildren(old, fresh) {
  const key = (node) => `${node.nodeName} ${node.id ?? ""}`;
  const spare = new Map();
  for (const node of [...old.childNodes].reverse()) {
    if (!spare.has(key(node))) spare.set(key(node), []);
    spare.get(key(node)).push(node);
  }
  const pairs = [...fresh.childNodes].map((node) => [spare.get(key(node))?.pop(), node]);
  for (const node of [...spare.values()].flat()) node.remove();

  // The others move round the one that has the focus, which it would lose if it were moved.
  let next = old.firstChild;
  for (const [kept, node] of pairs) {
    if (kept?.contains(document.activeElement)) next = kept;
    if (kept && kept === next) next = next.nextSibling;
    else old.insertBefore(kept ?? node, next);
    if (kept) morph(kept, node);
  }
}
