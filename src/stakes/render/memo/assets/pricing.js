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

// Returns the value of a price's formula at these inputs, or null if one is unknown or it divides by zero.
function workOut(formula, inputs) {
  if (typeof formula === "string") return Exact.of(formula);
  if (typeof formula === "number") return inputs[formula];
  const values = formula.slice(1).map((operand) => workOut(operand, inputs));
  return values.includes(null) ? null : OPERATIONS[formula[0]](values);
}

// Returns the sum of the values, or null if any is unknown.
function knownSum(values) {
  return values.includes(null) ? null : values.reduce((a, b) => a.plus(b), ZERO);
}

// Returns an entry's sum of one cost term in one cell. Term 0 is the count of cases.
function sumOf(entry, cell, term) {
  const sums = entry.sums[cell];
  const value = Array.isArray(sums) ? sums[term] : term ? 0 : sums;
  return value === 0 ? ZERO : Exact.of(value);
}

// Returns the price of each cell and cost term at these inputs, as a cost.
function priceList(data, inputs) {
  return data.prices.map(([cell, term, formula]) => {
    const stated = workOut(formula, inputs);
    return { cell, term, price: data.profit && stated ? stated.negated() : stated };
  });
}

// Returns what an entry costs at these prices. An entry is a policy, or a stop of the threshold slider.
// The `cells` are costs on the judged cases, and all other money is on the headline's scale.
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
  const charges = entry.charges.map(([name, size, formula]) => [name, workOut(formula, inputs)?.times(Exact.of(size)) ?? null]);
  const running = knownSum([...cells.filter((cost) => cost !== ZERO), ...charges.map(([, cost]) => cost)]);
  // An entry with every cell known but no number of cases came from rates, and its sums are shares of one case.
  const fromRates = entry.cases === null && !entry.sums.includes(null);
  const { scale } = data;
  const stretch = stretchOf(scale, fromRates ? ONE : cases);
  const onScale = (cost) => cost && stretch && cost.times(stretch);
  // At a stated volume a fixed cost is paid once, however many cases judged the policy.
  const extras = {
    "fixed cost": scale.isProjected ? fixedCost : onScale(fixedCost),
    ...Object.fromEntries(charges.map(([name, cost]) => [name, onScale(cost)])),
  };
  const cost = cleaned(scale, knownSum([onScale(running), extras["fixed cost"]]));
  const scaleCases = scale.cases === null ? cases : Exact.of(scale.cases);
  return { entry, cells, cases, fromRates, extras, cost, perCase: cost && scaleCases && cost.over(scaleCases) };
}

// Returns the factor from the cases that judged a policy to those of the headline, as in stakes.render.wording.scale.
function stretchOf(scale, cases) {
  return scale.cases === null ? ONE : cases && Exact.of(scale.cases).over(cases);
}

// Returns the money, or zero if it is negligible. The sums were added up as floats, so a zero can be slightly off.
function cleaned(scale, money) {
  return money && money.abs().compare(Exact.of(scale.negligible)) <= 0 ? ZERO : money;
}

// Returns how much more one account costs than another, or null if either cost is unknown.
function excess(scale, one, other) {
  if (!one?.cost || !other?.cost) return null;
  return isDearer(one, other) || isDearer(other, one) ? cleaned(scale, one.cost.minus(other.cost)) : ZERO;
}

// Returns the accounts from the cheapest, and then those of unknown cost.
function inOrder(accounts) {
  const known = accounts.filter((each) => each.cost).sort((a, b) => a.cost.compare(b.cost));
  return [...known, ...accounts.filter((each) => !each.cost)];
}

// Returns whether one account costs more than the other, by more than floating-point error.
function isDearer(one, other) {
  return one.cost.minus(other.cost).compare(other.cost.abs().times(TIE)) > 0;
}

// Returns the cheapest of the accounts that may win: several if they tie.
function cheapest(accounts) {
  const eligible = inOrder(accounts).filter((each) => each.cost && !each.entry.barred);
  return eligible.filter((each) => !isDearer(each, eligible[0]));
}
