// Says that work is going on, how far it is, and when it has failed.
const QUIET_MILLISECONDS = 500;
let jobsAtWork = 0;
let progressTimer;
let uploading = null; // During an upload, its task and the share that is done.

// Shows the progress bar while the promise is pending, after a short delay, and returns the promise's value.
async function showingProgress(promise) {
  if (jobsAtWork++ === 0) progressTimer = setInterval(askProgress, QUIET_MILLISECONDS);
  try {
    return await promise;
  } finally {
    if (--jobsAtWork === 0) {
      clearInterval(progressTimer);
      byId("status").hidden = true;
    }
  }
}

// Updates the progress bar from the upload in hand, or else from the server's task.
async function askProgress() {
  const [task, share] = uploading ?? (await ask("progress").catch(() => null)) ?? ["Working", null];
  if (!jobsAtWork) return;
  if (byId("task").textContent !== `${task}…`) byId("task").textContent = `${task}…`;
  if (share === null) byId("progress").removeAttribute("value");
  else byId("progress").value = share;
  byId("status").hidden = false;
}

// Shows an error's message in the page's banner, or hides the banner for null.
function showFailure(error) {
  byId("failure").textContent = error?.message ?? "";
  byId("failure").hidden = !error;
}

// Marks the results as not current, from a keystroke until the server has replied to it.
function markUnsettled(isUnsettled) {
  document.body.classList.toggle("unsettled", isUnsettled);
  byId("results")?.setAttribute("aria-busy", isUnsettled);
}
