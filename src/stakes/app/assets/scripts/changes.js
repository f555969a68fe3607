// Sends changes in order, and shows only the reply to the last. The server keeps the form, so any other can be dropped.
const PAUSE_MILLISECONDS = 700;
let unsent = {};
let sending = Promise.resolve();
let settling = Promise.resolve();
let latest = 0;
let lastKeystroke = 0;

function edit(name, value, isTyped) {
  unsent[name] = value;
  lastKeystroke = isTyped ? performance.now() : 0;
  return change();
}

const press = (button, on) => change(() => post("edit", {}, { button, on }));

// `send` is what follows the edits that are waiting.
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

async function lastReply(sent, turn) {
  let reply = await sent;
  while (turn === latest && reply.pending) {
    show(reply);
    reply = await post("answer");
  }
  return reply;
}

async function follow(sent, turn) {
  const reply = await showingProgress(lastReply(sent, turn));
  // Half a formula is not yet a mistake.
  const wait = lastKeystroke + PAUSE_MILLISECONDS - performance.now();
  if (turn === latest && reply.blocked && wait > 0) await new Promise((resolve) => setTimeout(resolve, wait));
  if (turn !== latest) return;
  show(reply);
  markUnsettled(false);
  drawCharts();
}

function show({ html, focus }) {
  const known = new Set([...document.querySelectorAll(".error")].map((error) => error.id));
  morph(byId("app"), new DOMParser().parseFromString(html, "text/html").getElementById("app"));
  showFailure(null);
  for (const error of document.querySelectorAll(".error")) known.has(error.id) || unfold(error);
  if (focus) goTo(byId(focus));
}

function unfold(node) {
  for (let fold = node; (fold = fold.parentElement?.closest("details")); ) fold.open = true;
}

function goTo(node) {
  if (!node) return;
  unfold(node);
  const controls = [...node.querySelectorAll("input, select, textarea")];
  const isPart = node.matches("[tabindex='-1']");
  const wanting = controls.find((each) => each.matches("[aria-invalid]")) ?? controls.find((each) => !each.value);
  (isPart ? node : (wanting ?? controls[0] ?? node)).focus();
  node.scrollIntoView({ block: isPart ? "start" : "nearest" });
}

// Waits for the answer to what has been typed, and acts only if there is one.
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
