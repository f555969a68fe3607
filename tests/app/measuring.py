"""Measuring, in any browser, whether something on the page is cut off."""

# The rows of the file, and the full tables of the evidence, can have any number of columns, and so scroll sideways.
CUT_OFF = """() => {
  document.querySelectorAll("details").forEach((fold) => (fold.open = true));
  const found = [], isWider = (x) => x.scrollWidth > x.clientWidth + 1;
  const note = (x, how) => found.push(`${how}: ${x.ariaLabel || x.id || x.closest("[id]").id + " " + x.className}`);
  if (isWider(document.documentElement)) found.push("the page is too wide");
  for (const x of document.querySelectorAll("#app *")) {
    const box = x.getBoundingClientRect();
    if (!box.width || x.closest("#first-rows, #all-columns, #evidence .table, optgroup, option")) continue;
    const pane = (x.closest("#inputs, #results") ?? document.documentElement).getBoundingClientRect();
    const isControl = x.matches("input, textarea, select, button");
    if (isControl && (box.left < pane.left - 1 || box.right > pane.right + 1)) note(x, "outside its pane");
    if (x.matches(".fit > textarea") && x.scrollHeight > x.clientHeight + 1) note(x, "too low");
    if (x.matches(".one-line, select") && box.width < 44) note(x, "too narrow");
    if (x.matches("select")) {
      if (x.parentElement.dataset.shown.trim() !== x.selectedOptions[0].textContent.trim()) note(x, "shows another");
      if (isWider(x.parentElement)) note(x, "too long");
    } else if (!x.matches("[type=file]") && getComputedStyle(x).overflowX !== "visible" && isWider(x)) {
      note(x, "scrolls");
    }
  }
  return found;
}"""
