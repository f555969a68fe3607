// Finds the band that a case's score is in, by letting the rule decide the same case at other scores.
const PER_DECADE = 20;
const SIZES = Array.from({ length: 24 * PER_DECADE + 1 }, (_, i) => 10 ** (i / PER_DECADE - 12));
const CUT_DIGITS = 3;
// A cut with no more digits than this is one that the rule states, and is shown as it is.
const STATED_DIGITS = 10;

// Returns rising values of the score or amount, among which to look for a change of action. `own` is the case's value.
function valuesToTry(along, own) {
  if (along.isProbability) return [0, ...SIZES.filter((x) => x < 1).flatMap((x) => [x, 1 - x]), 1].sort((a, b) => a - b);
  // An amount is not tried below zero unless the case's own is.
  return along.isScore || own < 0 ? [...SIZES.map((x) => -x).reverse(), 0, ...SIZES] : SIZES;
}

// Returns the two neighbouring floats, between `inside` and `outside`, at which the action changes.
function edge(decide, inside, outside) {
  const action = decide(inside);
  for (;;) {
    const middle = inside + (outside - inside) / 2;
    if (middle === inside || middle === outside) return { inside, outside };
    if (decide(middle) === action) inside = middle;
    else outside = middle;
  }
}

// Returns a cut as text. A cut is the first value of the band that it starts, so it is rounded into that band, as in
// the memo's table, but never past the case's own value. `way` is 1 if the band lies above the cut, and -1 if below.
function cutText(decide, cut, way, own) {
  const written = (value) => figure(Exact.of(value), 17);
  if (Number(cut.toPrecision(STATED_DIGITS)) === cut) return written(cut);
  // Near 1, the digits that matter are those of the distance from it.
  const size = cut > 0.99 && cut < 1 ? 1 - cut : Math.abs(cut);
  if (size < SIZES[0]) return "about 0";
  const fewest = Math.max(CUT_DIGITS - 1 - Math.floor(Math.log10(size)), 0);
  for (let places = fewest; places < fewest + STATED_DIGITS; places += 1) {
    const rounded = Number((way * Math.ceil(way * cut * 10 ** places) / 10 ** places).toFixed(places));
    const passesOwn = way * cut <= way * own && way * own < way * rounded;
    if (!passesOwn && decide(rounded) === decide(cut)) return `about ${written(rounded)}`;
  }
  return `about ${written(own)}`;
}

// Returns the `start` and `end` of the band that holds the case's `own` value, from the least positive score to the
// most. Each is null if there is none, and otherwise has the `cut` as text and the action `beyond` it.
// `decide` gives the action at a value, or null if the value is unusable.
function bandAround(decide, along, own) {
  const [action, way] = [decide(own), along.runsDown ? -1 : 1];
  const values = valuesToTry(along, own);
  const limit = (direction) => {
    const ahead = direction > 0 ? values.filter((x) => x > own) : values.filter((x) => x < own).reverse();
    const at = ahead.findIndex((x) => ![action, null].includes(decide(x)));
    if (at < 0) return null;
    const { inside, outside } = edge(decide, ahead.slice(0, at).findLast((x) => decide(x) === action) ?? own, ahead[at]);
    const beyond = decide(outside) ?? decide(ahead[at]);
    return { cut: cutText(decide, direction === way ? outside : inside, way, own), beyond };
  };
  return { start: limit(-way), end: limit(way) };
}
