// Updates every "Try a case" box as its fields change. It listens on the document, so a box may be added later.
const loadedRules = new WeakMap();

// Returns a box's parsed rule, and the function that runs it. A page may give a box another rule, so these are kept
// only while the rule's text is the same.
function loadedRule(box) {
  const text = box.dataset.rule;
  if (loadedRules.get(box)?.text !== text) {
    const rule = JSON.parse(text);
    loadedRules.set(box, { text, rule, run: program(rule.steps) });
  }
  return loadedRules.get(box);
}

// Returns what was entered in one control: its text, and the values that the rule reads from it.
function entryOf(rule, field, control, numberOfLabel) {
  // A menu starts with an empty choice, and then shows its labels in a form fit for print.
  const isEmpty = field.options ? control.selectedIndex < 1 : !control.value.trim();
  const text = isEmpty ? "" : field.options?.[control.selectedIndex - 1] ?? control.value.trim();
  return { field, control, text, isEmpty, ...readField(rule, field, text, numberOfLabel) };
}

// Returns a new element with these children. Strings enter it as text, and never as markup.
function withText(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

// Reads a box's fields, and shows the decision and its reasons.
function showDecision(box) {
  const { rule, run } = loadedRule(box);
  const [controls, numberOfLabel] = [box.querySelectorAll("input, select"), labelNumbers(rule.fields)];
  const entries = rule.fields.map((field, i) => entryOf(rule, field, controls[i], numberOfLabel));
  for (const { control, refusal, echo } of entries) {
    control.setAttribute("aria-invalid", Boolean(refusal));
    control.nextElementSibling.textContent = refusal ?? echo ?? "";
  }
  const result = box.querySelector(".try-case-result");
  // Emptied first, so that a failure could never leave the last case's decision standing.
  result.replaceChildren();
  const { lead, reasons } = decision(rule, run, entries);
  result.append(withText("p", withText("b", lead)), ...reasons.map((reason) => withText("p", reason)));
}

document.addEventListener("input", ({ target }) => {
  const box = target.closest(".try-case");
  if (box) showDecision(box);
});

// On Back a browser may put old values into the fields, with no event of theirs.
window.addEventListener("pageshow", () => {
  for (const box of document.querySelectorAll(".try-case")) {
    if ([...box.querySelectorAll("input, select")].some((control) => control.value)) showDecision(box);
  }
});
