// Uploads and downloads files.

// Uploads a file into the named box. New cases are then decided at once.
async function bring(box, file) {
  if (!file) return;
  await change(() => upload(box, file));
  if (box === "new-cases" && !byId("error-new-cases")) await decide();
}

// Asks the server to decide the uploaded new cases with the present answer.
const decide = () => withAnswer((answer) => change(() => post("decide", { answer })));

// Fetches the file that the query names from a route, and saves it.
async function fetchAndSave(route, query) {
  const content = await showingProgress(request(route, query).then((response) => response.blob()));
  const url = URL.createObjectURL(content);
  save(url, query.name);
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
  if (query.name === "study.toml") await change(); // The page now says that the work is saved.
}

// Saves the named file of the present answer, or of the present review.
const download = (name) => withAnswer((answer) => fetchAndSave("file", { answer, name }));
const downloadReviewed = (name) => fetchAndSave("reviewed", { name });

// Saves the file of decisions. It may be large, so the browser fetches it straight to the disk.
const downloadDecided = () => withAnswer((answer) => byId("decided") && save(address("decided", { answer }), ""));

// Makes the browser download an address under this name, or under the server's name for it if that is empty.
function save(href, name) {
  Object.assign(document.createElement("a"), { href, download: name }).click();
}
