// Uploads and downloads files.

// Uploads a file into the named box. New cases are then decided at once.
async function bring(box, file) {
  if (!file) return;
  await change(() => upload(box, file));
  if (box === "new-cases" && !byId("error-new-cases")) await decide();
}

// Asks the server to decide the uploaded new cases with the present answer.
const decide = () => withAnswer((answer) => change(() => post("decide", { answer })));

// Fetches the named file of the present answer, and saves it.
function download(name) {
  return withAnswer(async (answer) => {
    const content = await showingProgress(request("file", { answer, name }).then((response) => response.blob()));
    const url = URL.createObjectURL(content);
    save(url, name);
    setTimeout(() => URL.revokeObjectURL(url), 60_000);
    if (name === "study.toml") await change(); // The page now says that the work is saved.
  });
}

// Saves the file of decisions. It may be large, so the browser fetches it straight to the disk.
const downloadDecided = () => withAnswer((answer) => byId("decided") && save(address("decided", { answer }), ""));

// Makes the browser download an address under this name, or under the server's name for it if that is empty.
function save(href, name) {
  Object.assign(document.createElement("a"), { href, download: name }).click();
}
