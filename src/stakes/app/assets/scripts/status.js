// Says that work is going on, how far it is, and when it has failed.
const QUIET_MILLISECONDS = 500;
let jobsAtWork = 0;
let progressTimer;
let uploading = null;

// For as long as the promise is open.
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

async function askProgress() {
  const [task, share] = uploading ?? (await ask("progress").catch(() => null)) ?? ["Working", null];
  if (!jobsAtWork) return;
  if (byId("task").textContent !== `${task}…`) byId("task").textContent = `${task}…`;
  if (share === null) byId("progress").removeAttribute("value");
  else byId("progress").value = share;
  byId("status").hidden = false;
}

function showFailure(error) {
  byId("failure").textContent = error?.message ?? "";
  byId("failure").hidden = !error;
}

// From a keystroke until the server has said what it makes of it, nothing on the right may look current.
function markUnsettled(isUnsettled) {
  document.body.classList.toggle("unsettled", isUnsettled);
  byId("results")?.setAttribute("aria-busy", isUnsettled);
}
