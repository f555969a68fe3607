// The what-if box: follows the boxes, the menu and the slider.
const data = JSON.parse(byId("data").textContent);
const boxes = data.inputs.map((input, i) => new Box(byId(`input-${i}`), input, data.notation));
const [menu, slider] = [byId("policy"), byId("slider")];
const either = (ofCosts, ofProfits) => (data.profit ? ofProfits : ofCosts);
const value = (cost) => amount(data.profit && cost ? cost.negated() : cost);
const MOST_RANKED = 8;

// The menu lists the policies and then, for each model, a threshold of the reader's own.
function selection() {
  const policy = data.policies[menu.selectedIndex];
  const position = policy ? policy.model : menu.selectedIndex - data.policies.length;
  return { policy, position, model: data.models[position] };
}

function stopEntry(position, stop) {
  const { cases, fixed } = data.policies.find((policy) => policy.model === position);
  const { name, sign, limited, actions: [low, high] } = data.models[position];
  const at = stop.threshold === null ? "flagging nobody" : `at ${figure(Exact.of(stop.threshold), 6)}`;
  // A stop is a case's own score, so rounding it in the rule could move that case.
  const cut = stop.threshold === null ? `${low} every case` : `${high} when ${name} ${sign} ${stop.threshold}, otherwise ${low}`;
  const rule = limited ? `${cut}; the capacity applies` : cut;
  return { ...stop, cases, fixed, name: `${name} ${at}`, rule, picked: true };
}

// At the policy's own stop. A rule that has none leaves the slider where a search could start: at a rule of its model.
function placeSlider() {
  const { policy, position, model } = selection();
  if (!model) return;
  const start = [policy, ...data.policies].find((each) => each?.model === position && each.onStop);
  slider.max = model.stops.length - 1;
  slider.value = start ? model.stops.findIndex((stop) => stop.threshold === start.threshold) : slider.max / 2;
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

  const extras = { "fixed cost": fixedCost, overtime: Exact.of(entry.overtime), pay: Exact.of(entry.pay) };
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
  const [[mainLabel, mainSize]] = figures;
  byId("readout").replaceChildren(`${entry.name}, ${mainLabel.toLowerCase()}: `, element("b", "", mainSize), ` ${data.unit}`);
  byId("live").replaceChildren(...figures.map(([label, size, note = ""]) => element("div", "",
    element("dt", "", label), element("dd", "", element("b", "", size), ` ${data.unit}`), element("dd", "", note))));
}

function showSlider({ policy, model }, curve) {
  byId("threshold").hidden = !model;
  if (!model) return;
  const [low, high] = model.actions;
  const onStop = !policy || policy.onStop;
  byId("left-end").textContent = `more ${high}`;
  byId("right-end").textContent = `more ${low}`;
  slider.classList.toggle("idle", !onStop);
  slider.setAttribute("aria-label", `Threshold on ${model.name}`);
  slider.setAttribute("aria-valuetext", onStop ? curve[slider.value].entry.rule : "not in use");

  const x = (stop) => (1000 * stop) / (curve.length - 1 || 1);
  byId("spark-line").setAttribute("d", curve.every((each) => each.total_cost) ? sparkLine(curve, x) : "M0 0");
  byId("spark-mark").setAttribute("d", onStop ? `M${x(slider.value)} 0V112` : "M0 0");
}

function sparkLine(curve, x) {
  const heights = curve.map((each) => each.total_cost.float * either(-1, 1));
  const [top, range] = [Math.min(...heights), Math.max(...heights) - Math.min(...heights) || 1];
  return "M" + heights.map((y, i) => `${x(i)} ${(100 * (y - top)) / range}`).join("L");
}

function sliderNote({ policy, model }, inspected, stop) {
  if (!policy) {
    return stop.entry.barred ? `This threshold cannot win: ${stop.entry.barred}.` : "Picked on the judging rows, so it flatters itself.";
  }
  const compared = policy.onStop && inspected.total_cost && stop.total_cost;
  return sentences(
    policy.rule && !policy.baseline && boxes.some((box) => box.moved) && `Its decisions stay those made under the reported ${either("costs", "profits")}.`,
    policy.refitted && "Cross-validated: these figures come from judging each fold by a rule fitted to the others.",
    policy.refitted && compared && `The rule above was fitted to all these rows. On them it gives ${value(stop.total_cost)}, which is no fair test.`,
    model && !policy.onStop && `The slider does not show this rule. Move it to try a threshold on ${model.name}.`,
    !model && data.models.length && "This policy has no threshold to move.",
  );
}

// Moving the slider changes no cost, so what has been priced is kept until one is edited.
let priced;

function reprice() {
  for (const box of boxes) box.read();
  const inputs = boxes.map((box) => box.number);
  // While a box is refused nothing has a price, so that no figure can be taken for its result.
  const refused = boxes.some((box) => box.refused);
  const prices = priceList(data, inputs).map((each) => (refused ? { ...each, price: null } : each));
  const price = (entry) => account(data, entry, prices, inputs);
  priced = { price, policies: data.policies.map(price), curves: [] };
}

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

function refresh() {
  if (selection().policy) placeSlider();
  reprice();
  update();
}

function reset() {
  for (const { field } of boxes) field.value = field.defaultValue;
  menu.selectedIndex = data.recommended ?? 0;
  refresh();
}

for (const policy of data.policies) menu.append(element("option", "", policy.name));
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
