// Sends edits and button presses to the server in order, and shows only the reply to the last of them.
// The server keeps the form, so the earlier replies can be dropped.
const PAUSE_MILLISECONDS = 700;
let unsent = {}; // Values by box name that the server has yet to get.
let sending = Promise.resolve(); // The last request in the queue.
let settling = Promise.resolve(); // Resolves when the reply to the last change has been shown.
let latest = 0; // The number of the last change.
let lastKeystroke = 0;

// Queues a new value for the named box, and sends it. `isTyped` is whether it came from a keystroke.
function edit(name, value, isTyped) {
  unsent[name] = value;
  lastKeystroke = isTyped ? performance.now() : 0;
  return change();
}

// Sends a press of the named button. `on` is the row or box that it belongs to.
const press = (button, on) => change(() => post("edit", {}, { button, on }));

// Sends any waiting edits, and then the request that `send` makes, if given. With neither, it asks for the page afresh.
// The promise resolves once the final reply is shown, or a newer change has taken over.
function change(send) {
  const turn = ++latest;
  markUnsettled(true);
  sending = sending.catch(() => {}).then(async () => {
    const hasEdits = Object.keys(unsent).length > 0;
    const edited = (hasEdits || (!send && turn === latest)) && (await sendEdits());
    return send ? send() : edited;
  });
  settling = follow(sending, turn).catch((error) => turn === latest && showFailure(error));
  return settling;
}

// Posts the waiting edits, and returns the reply. If that fails, they go back in the queue.
async function sendEdits() {
  const values = unsent;
  unsent = {};
  try {
    return await post("edit", {}, { values });
  } catch (error) {
    unsent = { ...values, ...unsent };
    throw error;
  }
}

// Returns the final reply to a change. While a job is pending, it shows each reply and asks the server to run that job.
// `turn` is the change's number, and it gives up once a newer change has started.
async function lastReply(sent, turn) {
  let reply = await sent;
  while (turn === latest && reply.pending) {
    show(reply);
    reply = await post("answer");
  }
  return reply;
}

// Waits for the final reply to a change and shows it, unless a newer change has started.
async function follow(sent, turn) {
  const reply = await showingProgress(lastReply(sent, turn));
  // An error waits for a pause in the typing, since half a formula is not yet a mistake.
  const wait = lastKeystroke + PAUSE_MILLISECONDS - performance.now();
  if (turn === latest && reply.blocked && wait > 0) await new Promise((resolve) => setTimeout(resolve, wait));
  if (turn !== latest) return;
  show(reply);
  markUnsettled(false);
  drawCharts();
}

// Updates the page from a reply, opens the sections that hold new errors, and moves the focus if the reply says to.
function show({ html, focus }) {
  const known = new Set([...document.querySelectorAll(".error")].map((error) => error.id));
  morph(byId("app"), new DOMParser().parseFromString(html, "text/html").getElementById("app"));
  showFailure(null);
  for (const error of document.querySelectorAll(".error")) known.has(error.id) || unfold(error);
  if (focus) goTo(byId(focus));
}

// Opens every collapsed section that contains the node.
function unfold(node) {
  for (let fold = node; (fold = fold.parentElement?.closest("details")); ) fold.open = true;
}

// Scrolls to the node and focuses it if it is a section, or else its first invalid or empty control.
function goTo(node) {
  if (!node) return;
  unfold(node);
  const controls = [...node.querySelectorAll("input, select, textarea")];
  const isPart = node.matches("[tabindex='-1']");
  const wanting = controls.find((each) => each.matches("[aria-invalid], [data-blank]")) ?? controls.find((each) => !each.value);
  (isPart ? node : (wanting ?? controls[0] ?? node)).focus();
  node.scrollIntoView({ block: isPart ? "start" : "nearest" });
}

// Waits for the answer to what has been typed, and calls `act` with that answer's key if there is one.
async function withAnswer(act) {
  for (let awaited; awaited !== settling; ) await (awaited = settling);
  if (document.body.classList.contains("unsettled")) return;
  if (!currentAnswer()) return goTo(byId("see"));
  try {
    showFailure(null);
    await act(currentAnswer());
  } catch (error) {
    showFailure(error);
  }
}
