// Connects the user's typing, clicks and dropped files to requests, and starts the page.
document.addEventListener("input", ({ target }) => {
  if (target.id === "slider") {
    target.classList.remove("idle");
    // The server could read 1.125 as 1,125 with a thousands separator, so it is sent as 1.1250.
    const cutoff = target.value.replace(/^-?[1-9]\d{0,2}\.\d{3}$/, (digits) => `${digits}0`);
    byId("cutoff").value = cutoff;
    fit(byId("cutoff"));
    edit("cutoff", cutoff, false);
  } else if (target.name && target.type !== "file") {
    fit(target);
    const value = target.type === "checkbox" ? (target.checked ? "yes" : "") : target.value;
    edit(target.name, value, target.matches("textarea"));
  }
});

document.addEventListener("change", ({ target }) => {
  if (target.type !== "file") return;
  const [file] = target.files;
  target.value = ""; // So that the same file can be chosen again once it is mended.
  bring(target.name, file);
});

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  if (link) {
    event.preventDefault();
    goTo(byId(link.getAttribute("href").slice(1)));
  }
  const data = event.target.closest("button")?.dataset ?? {};
  if (["pin", "use-cutoff"].includes(data.button)) withAnswer(() => press(data.button));
  else if (data.confirm) confirm(data.confirm) && press(data.button);
  else if (data.button) press(data.button, data.on);
  else if (data.download) download(data.download);
  else if (data.copy) withAnswer(() => copy(byId(data.copy), event.target));
  else if ("decide" in data) decide();
  else if ("decided" in data) downloadDecided();
  else if ("review" in data) change(() => post("review"));
  else if (data.reviewed) downloadReviewed(data.reviewed);
});

// Copies an element's text to the clipboard, and says so on the button.
async function copy(text, button) {
  await navigator.clipboard.writeText(text.textContent);
  button.textContent = "Copied";
}

document.addEventListener("toggle", drawCharts, true);

// Returns the name of the box for a file that is dropped on this element, or null to refuse it.
// The server asks what a file is for if it misses every other box, except where new cases or an option may have been meant.
function dropBox(target) {
  const box = target.closest("[data-drop]")?.dataset.drop;
  if (box) return box === "cases" ? "dropped" : box;
  return target.closest("#take, .fold") ? null : "dropped";
}

document.addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  event.dataTransfer.dropEffect = dropBox(event.target) ? "copy" : "none";
  document.body.classList.add("dropping");
});
document.addEventListener("dragleave", () => document.body.classList.remove("dropping"));
document.addEventListener("drop", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.remove("dropping");
  if (event.dataTransfer.files.length > 1) showFailure(new Error("Drop one file at a time."));
  else if (dropBox(event.target)) bring(dropBox(event.target), event.dataTransfer.files[0]);
});

// Edits that are still waiting must not be lost when the page is closed.
addEventListener("pagehide", () => Object.keys(unsent).length && navigator.sendBeacon(address("edit"), JSON.stringify({ values: unsent })));
// Another tab may have changed the form, or another program a file.
document.addEventListener("visibilitychange", () => document.hidden || change());

document.querySelectorAll(".error").forEach(unfold);
change();
