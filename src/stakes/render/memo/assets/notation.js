// Reads a typed number, by the patterns of stakes.io.reading.notation.
const LONGEST_NUMBER = 80;

// Returns every digit of a typed number, with no thousands separator that could be taken for a decimal mark.
function inDigits(number) {
  let places = 0;
  while (10n ** BigInt(places) % number.bottom) places += 1;
  return fixed(number, places).replaceAll(",", "");
}

// Returns the exact value of a text that fits the pattern for this decimal mark.
function valueWith(mark, text, notation) {
  const digits = text.replace(new RegExp(notation.currency), "").match(notation.digits)?.[0] ?? "0";
  const decimal = digits.replace(new RegExp(`[^0-9${mark}]`, "g"), "").replace(",", ".");
  const size = Exact.of(`${decimal}e${text.match(notation.exponent)?.[1] ?? 0}`);
  const scaled = text.includes("%") ? size.over(new Exact(100n)) : size;
  return text.match(notation.negative) ? scaled.negated() : scaled;
}

// Returns the `number` in a text, with an `echo` unless it was typed just as it would be shown; or else a `refusal`.
// `signs` are the currency signs that may stand beside it, and null allows any.
function readNumber(text, notation, signs) {
  const refused = (refusal) => ({ number: null, refusal });
  if (text.length > LONGEST_NUMBER) return refused("Too long for a number.");
  const [byPoint, byComma] = [".", ","].map((mark) => text.match(notation.number[mark]) && valueWith(mark, text, notation));
  const number = byPoint ?? byComma;
  if (!number) return refused("Not a number. Type one such as 1200 or 0.5.");

  const sign = text.match(notation.currency)?.[0];
  if (sign && signs && !signs.includes(sign)) return refused(`This box is not in ${sign}. Type the number alone.`);
  const largest = Exact.of(notation.largest);
  if (number.abs().compare(largest) > 0) return refused("Too large.");
  if (number.top && number.abs().times(largest).compare(ONE) < 0) return refused("Too near to zero.");

  if (byPoint && byComma && byPoint.compare(byComma)) return settled(text, { ".": byPoint, ",": byComma }, notation.proofs);
  const shown = inDigits(number);
  return { number, echo: text === shown ? "" : `Read as ${shown}.` };
}

// Reads or refuses a text such as 1,200, which is a different number under each decimal mark. As in the app, it is read
// only if just one mark is known to be in use. `proofs` has, by mark, words for what shows that.
function settled(text, values, proofs) {
  const asTyped = (number) => (text.includes("%") ? `${inDigits(number.times(new Exact(100n)))}%` : inDigits(number));
  const [small, large] = Object.values(values).sort((a, b) => a.abs().compare(b.abs())).map(asTyped);
  const [mark, otherMark] = Object.keys(proofs);
  // Few people would type 50.000 for fifty.
  if (!mark || otherMark || (mark === "." && /\.[0-9]{2}0/.test(text))) {
    const unmistakable = small.replace(/\.[0-9]{3}(?![0-9])/, "$&0");
    return { number: null, isDoubtful: true, refusal: `Could be ${large} or ${small}. Type ${large} or ${unmistakable}.` };
  }
  const other = text.includes(mark) ? large : small;
  return { number: values[mark], echo: `Read as ${inDigits(values[mark])}, not ${other}, going by ${proofs[mark]}.` };
}
