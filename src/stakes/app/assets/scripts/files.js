// Files on their way in and out.
async function bring(box, file) {
  if (!file) return;
  await change(() => upload(box, file));
  if (box === "new-cases" && !byId("error-new-cases")) await decide();
}

const decide = () => withAnswer((answer) => change(() => post("decide", { answer })));

function download(name) {
  return withAnswer(async (answer) => {
    const content = await showingProgress(request("file", { answer, name }).then((response) => response.blob()));
    const url = URL.createObjectURL(content);
    save(url, name);
    setTimeout(() => URL.revokeObjectURL(url), 60_000);
  });
}

// This one may be large, so the browser fetches it straight to the disk.
const downloadDecided = () => withAnswer((answer) => byId("decided") && save(address("decided", { answer }), ""));

function save(href, name) {
  Object.assign(document.createElement("a"), { href, download: name }).click();
}
