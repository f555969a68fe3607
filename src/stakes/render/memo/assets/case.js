// Follows the fields of every box "Try a case". It listens on the document, so a box may be put on the page later.
const loadedRules = new WeakMap();

// A page may give a box another rule, so what was loaded is kept only while the text is the same.
function loadedRule(box) {
  const text = box.dataset.rule;
  if (loadedRules.get(box)?.text !== text) {
    const rule = JSON.parse(text);
    loadedRules.set(box, { text, rule, run: program(rule.steps) });
  }
  return loadedRules.get(box);
}

function entryOf(rule, field, control, numberOfLabel) {
  // A menu starts with an empty choice, and then shows its labels in a form fit for print.
  const isEmpty = field.options ? control.selectedIndex < 1 : !control.value.trim();
  const text = isEmpty ? "" : field.options?.[control.selectedIndex - 1] ?? control.value.trim();
  return { field, control, text, isEmpty, ...readField(rule, field, text, numberOfLabel) };
}

function withText(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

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
