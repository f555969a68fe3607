// Prices fixed decisions from their sums. All money here is a cost, and null is unknown.
const TIE = Exact.of("1e-12");

const OPERATIONS = {
  "+": (values) => values.reduce((a, b) => a.plus(b)),
  "*": (values) => values.reduce((a, b) => a.times(b)),
  min: (values) => values.reduce((a, b) => (a.compare(b) <= 0 ? a : b)),
  max: (values) => values.reduce((a, b) => (a.compare(b) >= 0 ? a : b)),
  abs: ([value]) => value.abs(),
  inverse: ([value]) => ONE.over(value),
};

function workOut(formula, inputs) {
  if (typeof formula === "string") return Exact.of(formula);
  if (typeof formula === "number") return inputs[formula];
  const values = formula.slice(1).map((operand) => workOut(operand, inputs));
  return values.includes(null) ? null : OPERATIONS[formula[0]](values);
}

function knownSum(values) {
  return values.includes(null) ? null : values.reduce((a, b) => a.plus(b), ZERO);
}

function sumOf(entry, cell, term) {
  const sums = entry.sums[cell];
  const value = Array.isArray(sums) ? sums[term] : term ? 0 : sums;
  return value === 0 ? ZERO : Exact.of(value);
}

function priceList(data, inputs) {
  return data.prices.map(([cell, term, formula]) => {
    const stated = workOut(formula, inputs);
    return { cell, term, price: data.profit && stated ? stated.negated() : stated };
  });
}

// An entry is a policy or a stop of the slider.
function account(data, entry, prices, inputs) {
  const cells = entry.sums.map(() => ZERO);
  for (const { cell, term, price } of prices) {
    // An unknown count does not matter while it costs nothing.
    if (price !== null && (!price.top || entry.sums[cell] === 0)) continue;
    const size = sumOf(entry, cell, term);
    cells[cell] = size && price && cells[cell] && cells[cell].plus(size.times(price));
  }
  const cases = Exact.of(entry.cases);
  const fixedCost = entry.fixed === null ? ZERO : inputs[entry.fixed];
  const running = knownSum([...cells.filter((cost) => cost !== ZERO), Exact.of(entry.overtime), Exact.of(entry.pay)]);
  // Only rates fill every cell without a number of cases. The sums are then shares of one case.
  const fromRates = entry.cases === null && !entry.sums.includes(null);
  const figures = fromRates ? perCase(running, fixedCost, data.volume) : inAll(running, fixedCost, cases, data.volume);
  return { entry, cells, cases, fixedCost, fromRates, ...figures, rank: figures[data.rankedBy] ?? null };
}

function inAll(running, fixedCost, cases, volume) {
  const total = knownSum([running, fixedCost]);
  const projected = total && cases && volume && running.over(cases)?.times(Exact.of(volume)).plus(fixedCost);
  return { total_cost: total, cost_per_case: total && cases && total.over(cases), projected_cost: projected };
}

// A fixed cost is spread over the volume.
function perCase(running, fixedCost, volume) {
  const projected = volume && knownSum([running && running.times(Exact.of(volume)), fixedCost]);
  const each = volume ? projected && projected.over(Exact.of(volume)) : running;
  return { total_cost: null, cost_per_case: each, projected_cost: projected };
}

// Cheapest first, then those of unknown cost.
function inOrder(accounts) {
  const known = accounts.filter((each) => each.rank).sort((a, b) => a.rank.compare(b.rank));
  return [...known, ...accounts.filter((each) => !each.rank)];
}

function isDearer(one, other) {
  return one.rank.minus(other.rank).compare(other.rank.abs().times(TIE)) > 0;
}

function cheapest(accounts) {
  const eligible = inOrder(accounts).filter((each) => each.rank && !each.entry.barred);
  return eligible.filter((each) => !isDearer(each, eligible[0]));
}
