// A box for one line of text is a text area, since only that can wrap. This makes it behave as a text field does.
let isTabbing = false;

// Keeps a box to one line, and copies what it shows to the element under it, which gives it its size.
function fit(box) {
  if (box.matches(".one-line") && box.value.includes("\n")) box.value = box.value.trim().replace(/\s*\n\s*/g, " ");
  if (box.parentElement.matches(".fit")) box.parentElement.dataset.shown = box.selectedOptions?.[0].text ?? (box.value || box.placeholder);
}

document.addEventListener("keydown", (event) => {
  isTabbing = event.key === "Tab";
  if (event.key === "Enter" && !event.isComposing && event.target.matches(".one-line")) event.preventDefault();
});
document.addEventListener("pointerdown", () => (isTabbing = false));
document.addEventListener("focusin", ({ target }) => isTabbing && target.matches(".one-line") && target.select());
