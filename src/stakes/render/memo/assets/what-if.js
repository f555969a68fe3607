// The what-if box. Users' text only ever enters the page as text nodes.
const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const fields = data.inputs.map((_, i) => byId(`input-${i}`));
const [menu, slider] = [byId("policy"), byId("slider")];
const either = (ofCosts, ofProfits) => (data.profit ? ofProfits : ofCosts);
const value = (cost) => amount(data.profit && cost ? cost.negated() : cost);
const money = (size) => `${amount(size)} ${data.unit}`.trim();
const MOST_RANKED = 8;
const MOST_NAMED = 3;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function table(headers, rows) {
  const head = element("tr", "", ...headers.map((text, i) => element("th", i ? "" : "label", text)));
  const body = rows.map(({ className, cells }) =>
    element("tr", className, ...cells.map((cell, i) => element("td", i ? "" : "label", ...[cell].flat()))));
  return element("table", "", element("thead", "", head), element("tbody", "", ...body));
}

function series(names) {
  if (names.length > MOST_NAMED) return `${names.slice(0, MOST_NAMED).join(", ")} and ${names.length - MOST_NAMED} more`;
  return names.length > 1 ? `${names.slice(0, -1).join(", ")} and ${names.at(-1)}` : names[0];
}

function readInputs() {
  return fields.map((field, i) => {
    const changed = field.value !== field.defaultValue;
    const number = Exact.of(changed ? field.value : data.inputs[i]);
    field.classList.toggle("changed", changed);
    field.setAttribute("aria-invalid", number === null);
    return number;
  });
}

// The menu lists the policies and then, for each model, a threshold of the reader's own.
function selection() {
  const policy = data.policies[menu.selectedIndex];
  const position = policy ? policy.model : menu.selectedIndex - data.policies.length;
  return { policy, position, model: data.models[position] };
}

function stopEntry(position, stop) {
  const { cases, fixed } = data.policies.find((policy) => policy.model === position);
  const at = stop.threshold === null ? "flagging nobody" : `at ${figure(Exact.of(stop.threshold), 6)}`;
  return { ...stop, cases, fixed, name: `${data.models[position].name} ${at}`, picked: true };
}

function placeSlider() {
  const { policy, position, model } = selection();
  if (!model) return;
  const own = [policy, ...data.policies].find((each) => each?.model === position && each.threshold !== null);
  const stop = model.stops.findIndex((each) => each.threshold === (own?.threshold ?? null));
  slider.max = model.stops.length - 1;
  slider.value = stop < 0 ? slider.max : stop;
}

// The page prices fixed decisions. Only the analysis knows what tuning again would gain, and only for one cost at a time.
function stillBest(inputs) {
  const moved = inputs.map((_, i) => i).filter((i) => inputs[i].compare(Exact.of(data.inputs[i])));
  const [low, high] = data.holds[moved[0]]?.map(Exact.of) ?? [];
  const checked = moved.length === 1 && low && low.compare(inputs[moved[0]]) <= 0 && inputs[moved[0]].compare(high) <= 0;
  if (checked || !moved.length || !data.retunable) return "The recommendation holds.";
  return "It is still the choice among these fixed rules, but a rule tuned for these values may do better: run stakes again with them.";
}

function showWinner(accounts, inputs, edited) {
  const say = (lead, ...rest) => byId("winner").replaceChildren(element("b", "", lead), " ", rest.filter(Boolean).join(" "));
  const blank = fields.filter((_, i) => inputs[i] === null).map((field) => field.getAttribute("aria-label"));
  const unknown = accounts.filter((each) => !each.rank).map((each) => each.entry);
  const names = (entries) => series(entries.map((entry) => entry.name));
  if (blank.length || unknown.some((entry) => !entry.baseline)) {
    if (blank.length) say(`Enter a number for ${series(blank)}.`, "The winner depends on it.");
    else say("No winner can be named.", `${names(unknown)} cannot be priced: a count is unknown, or a cost divides by zero.`);
    return [];
  }
  const reported = cheapest(accounts.filter((each) => !each.entry.picked));
  const best = cheapest(accounts).some((each) => !each.entry.picked) ? reported : cheapest(accounts);
  const recommended = data.policies[data.recommended];
  let standing = "";
  if (best !== reported) {
    const lead = money(reported[0].rank.minus(best[0].rank));
    standing = `It is ${lead} ahead of ${reported[0].entry.name}, but it was picked on the rows that judge it.`;
  } else if (best.some((each) => each.entry === recommended)) {
    standing = edited ? stillBest(inputs) : "This is the reported result.";
  } else if (recommended) {
    const behind = money(accounts[data.recommended].rank.minus(best[0].rank));
    standing = `The recommended ${recommended.name} is now ${behind} behind.`;
  }
  const winners = names(best.map((each) => each.entry)) + (best.length > 1 ? ", tied" : "");
  say(`${data.winnerLabel}: ${winners}`, standing, unknown.length && `Counts are missing for ${names(unknown)}.`);
  return best;
}

function showRanking(accounts, best, inspected) {
  const order = inOrder(accounts.filter((each) => each.entry.barred !== "hindsight"));
  const shown = order.filter((each, i) => i < MOST_RANKED || each === inspected || each === best[0]);
  const rows = shown.map((each) => ({
    className: `${best.includes(each) ? "marked" : ""} ${each === inspected ? "inspected" : ""}`,
    cells: [
      each.entry.name + (each.entry.barred ? ` (${each.entry.barred})` : ""),
      value(each.rank),
      best.includes(each) ? "best" : amount(each.rank && best.length ? each.rank.minus(best[0].rank) : null),
    ],
  }));
  const title = shown.length < order.length ? `Policy (${shown.length} of ${order.length})` : "Policy";
  byId("ranking").replaceChildren(table([title, data.rankingLabel, "Behind"], rows));
}

function showAccount(inspected, reference) {
  const { entry, cells, cases, fixedCost, fromRates } = inspected;
  const count = (size) => (size === null ? "?" : fromRates ? `${figure(size.times(Exact.of(100)))}%` : figure(size));
  const rows = data.actions.map((action, a) => {
    const places = data.outcomes.map((_, y) => a * data.outcomes.length + y);
    const load = knownSum(places.map((cell) => sumOf(entry, cell, 0)));
    const priced = places.map((cell) => [
      element("b", "", count(sumOf(entry, cell, 0))),
      element("small", "", `${either("cost", "profit")} ${cells[cell] ? value(cells[cell]) : "?"}`),
    ]);
    const share = fromRates ? "" : percent(load && cases && load.over(cases));
    const workload = [element("b", "", count(load)), element("small", "", share)];
    return { cells: [action, ...priced, workload] };
  });
  const corner = `${fromRates ? "Share of cases" : "Cases"}, decision \\ actual`;
  byId("confusion").replaceChildren(table([corner, ...data.outcomes, "Workload"], rows));

  const extras = { "fixed cost": fixedCost, overtime: Exact.of(entry.overtime) };
  const added = Object.entries(extras).filter(([, cost]) => cost?.top).map(([name, cost]) => `${amount(cost)} ${name}`);
  const addedNote = added.length ? `${either("with", "after")} ${series(added)}` : "";
  const figures = fromRates ? [["Per case", value(inspected.cost_per_case), addedNote && `${addedNote} over the volume`]] : [
    [either("Total cost", "Total profit"), value(inspected.total_cost), addedNote],
    ["Per case", value(inspected.cost_per_case)],
  ];
  if (reference && reference !== inspected) {
    const [own, other] = [inspected, reference].map((each) => (fromRates ? each.cost_per_case : each.total_cost));
    const label = `${either("Saving", "Gain")}${fromRates ? " a case" : ""} against ${reference.entry.name}`;
    figures.push([label, amount(own && other && other.minus(own))]);
  }
  if (data.volume) figures.push([`At ${figure(Exact.of(data.volume))} cases`, value(inspected.projected_cost)]);
  byId("inspected").textContent = entry.name;
  byId("live").replaceChildren(...figures.map(([label, size, note = ""]) => element("div", "",
    element("dt", "", label), element("dd", "", element("b", "", size), ` ${data.unit}`), element("dd", "", note))));
}

function showSlider({ policy, model }, curve) {
  byId("threshold").hidden = !model;
  if (!model) return;
  const [low, high] = model.actions;
  const { threshold } = model.stops[slider.value];
  const onStop = !policy || policy.threshold !== null;
  // A stop is a case's own score, so rounding it could move that case.
  const cut = policy && onStop ? figure(Exact.of(threshold), 6) : threshold;
  const rule = threshold === null ? `${low} every case` : `${high} when ${model.name} ${model.sign} ${cut}, otherwise ${low}`;
  byId("left-end").textContent = `more ${high}`;
  byId("right-end").textContent = `more ${low}`;
  byId("rule").textContent = onStop ? `Threshold: ${rule}` : `This policy has no single threshold. Move the slider to try one on ${model.name}.`;
  slider.setAttribute("aria-valuetext", rule);

  const heights = curve.map((each) => (each.total_cost?.float ?? 0) * either(-1, 1));
  const [top, range] = [Math.min(...heights), Math.max(...heights) - Math.min(...heights) || 1];
  const x = (stop) => (1000 * stop) / (curve.length - 1 || 1);
  byId("spark-line").setAttribute("d", "M" + heights.map((y, i) => `${x(i)} ${(100 * (y - top)) / range}`).join("L"));
  byId("spark-mark").setAttribute("d", onStop ? `M${x(slider.value)} 0V112` : "M0 0");
}

function sliderNote({ policy, model }, inspected, stop) {
  if (!model) return data.models.length ? "This policy has no threshold to move." : "";
  if (!policy) {
    return stop.entry.barred ? `This threshold cannot win: ${stop.entry.barred}.` : "Picked on the judging rows, so it flatters itself.";
  }
  if (!policy.refitted || policy.threshold === null || !stop.total_cost) return "";
  return `Cross-validated: each fold was judged by a threshold tuned on the others, for a total of ${value(inspected.total_cost)}. ` +
    `The final threshold was tuned on all these rows, and on them it gives ${value(stop.total_cost)}, which flatters it.`;
}

// Moving the slider changes no cost, so what has been priced is kept until one is edited.
let priced;

function reprice() {
  const inputs = readInputs();
  const prices = priceList(data, inputs);
  const price = (entry) => account(data, entry, prices, inputs);
  priced = { inputs, price, policies: data.policies.map(price), curves: [] };
}

function update() {
  const chosen = selection();
  const { inputs, price, policies, curves } = priced;
  const curve = chosen.model && (curves[chosen.position] ??= chosen.model.stops.map((stop) => price(stopEntry(chosen.position, stop))));
  const stop = curve?.[slider.value];
  const inspected = policies[menu.selectedIndex] ?? stop;
  const accounts = chosen.policy ? policies : [...policies, stop];
  const edited = fields.some((field) => field.value !== field.defaultValue);
  showRanking(accounts, showWinner(accounts, inputs, edited), inspected);
  showAccount(inspected, policies[data.reference]);
  showSlider(chosen, curve);
  byId("slider-note").textContent = sliderNote(chosen, inspected, stop);
}

function reset() {
  for (const field of fields) field.value = field.defaultValue;
  menu.selectedIndex = data.recommended ?? 0;
  placeSlider();
  reprice();
  update();
}

for (const policy of data.policies) menu.append(element("option", "", policy.name));
for (const model of data.models) menu.append(element("option", "", `${model.name} at a threshold of your own`));
for (const field of fields) field.addEventListener("input", () => { reprice(); update(); });
menu.addEventListener("change", () => { placeSlider(); update(); });
slider.addEventListener("input", () => { menu.selectedIndex = data.policies.length + selection().position; update(); });
byId("reset").addEventListener("click", reset);
reset();
byId("panel").hidden = false;
byId("needs-script").hidden = true;
