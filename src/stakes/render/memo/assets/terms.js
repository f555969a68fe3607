// Works out the Steps of stakes.render.memo.try_a_case for one case, as stakes.backends.scalar does in Python.
const numeric = (value) => (Array.isArray(value) ? value.map(numeric) : Number(value));

// Returns how many of the rising cuts are at or below the value.
function cutsPassed(cuts, value) {
  let [low, high] = [0, cuts.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (cuts[middle] <= value) low = middle + 1;
    else high = middle;
  }
  return low;
}

// Each takes the step's own value or table, and then its operands. True is 1, and false is 0.
const TERM_OPERATIONS = {
  number: (value) => value,
  "+": (_, a, b) => a + b,
  "-": (_, a, b) => a - b,
  "*": (_, a, b) => a * b,
  "/": (_, a, b) => a / b,
  ">=": (_, a, b) => Number(a >= b),
  ">": (_, a, b) => Number(a > b),
  "==": (_, a, b) => Number(a === b),
  and: (_, a, b) => a & b,
  or: (_, a, b) => a | b,
  min: (_, a, b) => Math.min(a, b),
  max: (_, a, b) => Math.max(a, b),
  abs: (_, a) => Math.abs(a),
  sign: (_, a) => Math.sign(a),
  sqrt: (_, a) => Math.sqrt(a),
  exp: (_, a) => Math.exp(a),
  log: (_, a) => Math.log(a),
  whole: (_, a) => Math.trunc(a),
  where: (_, holds, yes, no) => (holds ? yes : no),
  select: (_, index, ...options) => options[index],
  lookup: (table, index) => table[index],
  step: ([cuts, levels], x) => levels[cutsPassed(cuts, x)],
  ramp: ([xs, ys, slopes], x) => {
    const piece = Math.max(cutsPassed(xs, x) - 1, 0);
    return ys[piece] + (Math.max(x, xs[0]) - xs[piece]) * slopes[piece];
  },
};

// Gives a function from a case's inputs to the value of every step.
function program(steps) {
  const ready = steps.map(([operation, value, ...operands]) => ({ operation, value: numeric(value), operands }));
  return (inputs) => {
    const values = [];
    for (const { operation, value, operands } of ready) {
      values.push(operation === "column" ? inputs[value] : TERM_OPERATIONS[operation](value, ...operands.map((at) => values[at])));
    }
    return values;
  };
}
