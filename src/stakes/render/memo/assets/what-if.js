// Runs the what-if box, which prices the policies again as the costs, the menu and the threshold slider change.
const data = JSON.parse(byId("data").textContent);
const boxes = data.inputs.map((input, i) => new Box(byId(`input-${i}`), input, data.notation));
const [menu, slider] = [byId("policy"), byId("slider")];
const either = (ofCosts, ofProfits) => (data.profit ? ofProfits : ofCosts);
const value = (cost) => amount(data.profit && cost ? cost.negated() : cost);
const MOST_RANKED = 8;
const [THRESHOLD_DIGITS, LONGEST_THRESHOLD] = [6, 10];

// Returns the menu's selected `policy`, if it is one, with its `model` and that model's `position`.
// The menu lists the policies and then, for each model, a threshold of the reader's own.
function selection() {
  const policy = data.policies[menu.selectedIndex];
  const position = policy ? policy.model : menu.selectedIndex - data.policies.length;
  return { policy, position, model: data.models[position] };
}

// Returns a threshold as short text. It can be a case's own score, with many digits, and rounding it could move that
// case, so a rounded one says "about".
function thresholdText(threshold) {
  const short = Number(Number(threshold).toPrecision(THRESHOLD_DIGITS));
  return threshold.length <= LONGEST_THRESHOLD || short === Number(threshold) ? threshold : `about ${short}`;
}

// Returns a stop of the slider of the model at `position`, in the form of a policy, so that it can be priced like one.
function stopEntry(position, stop) {
  const { cases, fixed } = data.policies.find((policy) => policy.model === position);
  const { name, sign, limited, actions: [low, high] } = data.models[position];
  const at = stop.threshold === null ? "flagging nobody" : `at ${thresholdText(stop.threshold)}`;
  const cut = stop.threshold === null ? `${low} every case` : `${high} when ${name} ${sign} ${thresholdText(stop.threshold)}, otherwise ${low}`;
  const rule = limited ? `${cut}; the capacity applies` : cut;
  return { ...stop, cases, fixed, name: `${name} ${at}`, rule, picked: true };
}

// Moves the slider to the selected policy's stop. If it has none, another rule of its model gives the starting point.
function placeSlider() {
  const { policy, position, model } = selection();
  if (!model) return;
  const start = [policy, ...data.policies].find((each) => each?.model === position && each.onStop);
  slider.max = model.stops.length - 1;
  slider.value = start ? model.stops.findIndex((stop) => stop.threshold === start.threshold) : slider.max / 2;
}

// Returns the name, with any remarks in brackets.
function withRemarks(name, ...remarks) {
  return remarks.some(Boolean) ? `${name} (${remarks.filter(Boolean).join("; ")})` : name;
}

// Returns how far an account is behind the winner, as text. One that cannot be named the best may be ahead instead.
function behind(account, winner) {
  const isAhead = account.cost && winner && isDearer(winner, account);
  return isAhead ? `ahead by ${amount(excess(data.scale, winner, account))}` : amount(excess(data.scale, account, winner));
}

// Fills in the table of the cheapest policies, which always includes the winner and the `inspected` one.
function showRanking(accounts, best, inspected) {
  const order = inOrder(accounts.filter((each) => !each.entry.hindsight));
  const shown = order.filter((each, i) => i < MOST_RANKED || each === inspected || each === best[0] || each.entry.role);
  const rows = shown.map((each) => ({
    className: `${best.includes(each) ? "marked" : ""} ${each === inspected ? "inspected" : ""}`,
    cells: [
      withRemarks(each.entry.name, each.entry.role, each.entry.barred),
      value(each.cost),
      best.includes(each) ? "best" : behind(each, best[0]),
    ],
  }));
  const title = shown.length < order.length ? `Choice (${shown.length} of ${order.length})` : "Choice";
  byId("ranking").replaceChildren(table([title, data.rankingLabel, "Behind the best by"], rows));
}

// Fills in the inspected policy's counts and costs by cell, its total, and its saving against the reference.
function showAccount(inspected, reference) {
  const { entry, cells, cases, extras, fromRates } = inspected;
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
  const corner = "Decision \\ actual outcome";
  byId("counted").textContent = fromRates
    ? `Shares of the cases, and what each adds to the ${either("cost", "profit")} a case`
    : `Counts and ${either("costs", "profits")} on ${cases ? `the ${figure(cases)}` : "the"} judged cases`;
  byId("confusion").replaceChildren(table([corner, ...data.outcomes, "Workload"], rows));

  const added = Object.entries(extras).filter(([, cost]) => cost?.top).map(([name, cost]) => `${amount(cost)} ${name}`);
  const figures = [[data.rankingLabel, value(inspected.cost), added.length ? `${either("with", "after")} ${series(added)}` : ""]];
  if (data.scale.cases !== "1") figures.push([`${either("Cost", "Profit")} a case`, value(inspected.perCase)]);
  if (reference && reference !== inspected) {
    const label = `${either("Saving", "Gain")} ${data.scale.words} against "${reference.entry.name}"`;
    figures.push([label, amount(excess(data.scale, reference, inspected))]);
  }
  byId("inspected").textContent = entry.name;
  const [[mainLabel, mainSize]] = figures;
  byId("readout").replaceChildren(`${entry.name}, ${mainLabel.toLowerCase()}: `, element("b", "", mainSize), ` ${data.unit}`);
  byId("live").replaceChildren(...figures.map(([label, size, note = ""]) => element("div", "",
    element("dt", "", label), element("dd", "", element("b", "", size), ` ${data.unit}`), element("dd", "", note))));
}

// Shows the selected model's slider with its cost `curve`, or hides it if there is no model.
function showSlider({ policy, model }, curve) {
  byId("threshold").hidden = !model;
  if (!model) return;
  const [low, high] = model.actions;
  const onStop = !policy || policy.onStop;
  byId("left-end").textContent = `${high} more`;
  byId("right-end").textContent = `${low} more`;
  slider.classList.toggle("idle", !onStop);
  slider.setAttribute("aria-label", `Threshold on ${model.name}`);
  slider.setAttribute("aria-valuetext", onStop ? curve[slider.value].entry.rule : "not in use");

  const x = (stop) => (1000 * stop) / (curve.length - 1 || 1);
  byId("spark-line").setAttribute("d", curve.every((each) => each.cost) ? sparkLine(curve, x) : "M0 0");
  byId("spark-mark").setAttribute("d", onStop ? `M${x(slider.value)} 0V112` : "M0 0");
}

// Returns the SVG path of the cost at each stop. `x` gives a stop's horizontal position.
function sparkLine(curve, x) {
  const heights = curve.map((each) => each.cost.float * either(-1, 1));
  const [top, range] = [Math.min(...heights), Math.max(...heights) - Math.min(...heights) || 1];
  return "M" + heights.map((y, i) => `${x(i)} ${(100 * (y - top)) / range}`).join("L");
}

// Returns the note under the slider, on what the figures of the selected policy or threshold do and do not show.
function sliderNote({ policy, model }, inspected, stop) {
  if (!policy) {
    return stop.entry.barred ? `This threshold cannot win: ${stop.entry.barred}.` : "A threshold picked by looking at these cases will tend to do worse on new ones.";
  }
  const compared = policy.onStop && inspected.cost && stop.cost;
  return sentences(
    policy.rule && !policy.baseline && boxes.some((box) => box.moved) && `Its decisions stay those made under the reported ${either("costs", "profits")}.`,
    policy.refitted && "These figures are cross-validated: each part of the cases was decided by a rule set on the other parts.",
    policy.refitted && compared && `The rule above was set on all the cases. On those same cases it ${either("costs", "earns")} ${sentences(value(stop.cost), data.unit, data.scale.words)}, which is no fair test.`,
    model && !policy.onStop && `The slider does not show this rule. Move it to try a threshold on ${model.name}.`,
    !model && data.models.length && "This choice has no threshold to move.",
  );
}

// Moving the slider changes no cost, so what has been priced is kept until one is edited.
let priced;

// Reads the boxes, and prices every policy at their values.
function reprice() {
  for (const box of boxes) box.read();
  const inputs = boxes.map((box) => box.number);
  // While a box is refused nothing has a price, so that no figure can be taken for its result.
  const refused = boxes.some((box) => box.refused);
  const prices = priceList(data, inputs).map((each) => (refused ? { ...each, price: null } : each));
  const price = (entry) => account(data, entry, prices, inputs);
  priced = { price, policies: data.policies.map(price), curves: [] };
}

// Redraws the banner, the tables and the slider for the present selection, at the prices last worked out.
function update() {
  const chosen = selection();
  const { price, policies, curves } = priced;
  const curve = chosen.model && (curves[chosen.position] ??= chosen.model.stops.map((stop) => price(stopEntry(chosen.position, stop))));
  const stop = curve?.[slider.value];
  const inspected = policies[menu.selectedIndex] ?? stop;
  const accounts = chosen.policy ? policies : [...policies, stop];
  const { best, lead, rest } = verdict(data, accounts, boxes);
  byId("winner").replaceChildren(element("b", "", lead), " ", rest);
  showRanking(accounts, best, inspected);
  showAccount(inspected, policies[data.reference]);
  showSlider(chosen, curve);
  byId("rule").textContent = inspected.entry.rule ? `Rule: ${inspected.entry.rule}.` : "";
  byId("slider-note").textContent = sliderNote(chosen, inspected, stop);
}

// Prices everything again and redraws it, after a cost has changed.
function refresh() {
  if (selection().policy) placeSlider();
  reprice();
  update();
}

// Puts the reported costs and the described policy back.
function reset() {
  for (const { field } of boxes) field.value = field.defaultValue;
  menu.selectedIndex = data.described ?? 0;
  refresh();
}

for (const policy of data.policies) menu.append(element("option", "", withRemarks(policy.name, policy.role)));
for (const model of data.models) menu.append(element("option", "", `${model.name} at a threshold of your own`));
for (const { field } of boxes) field.addEventListener("input", refresh);
menu.addEventListener("change", () => { placeSlider(); update(); });
slider.addEventListener("input", () => { menu.selectedIndex = data.policies.length + selection().position; update(); });
byId("reset").addEventListener("click", reset);
// On Back a browser may put old values into the controls, with no event of theirs.
window.addEventListener("pageshow", refresh);
reset();
byId("panel").hidden = false;
byId("needs-script").hidden = true;
