// Turns what was typed into the numbers that the rule's terms read, as stakes.io.reading.cells does with a file.
const TRUTH_WORDS = new Map([["true", "1"], ["yes", "1"], ["false", "0"], ["no", "0"]]);
const MILLISECONDS_A_DAY = 86_400_000;
const ORDINAL_OF_1970 = 719_163;
// In a column that may hold anything, dates and words get numbers this large, so that no real number equals them.
const [DAY_FACTOR, FIRST_OTHER_LABEL] = [1e52, 1e59];

// Returns the form in which labels are compared, as stakes.core.labels.label_key does: case and spacing make no
// difference, and yes is the same as 1.
function labelKey(text) {
  const key = text.normalize("NFC").trim().split(/\s+/).join(" ").toUpperCase().toLowerCase();
  const whole = /^([+-]?\d+)(?:[.,]0{1,2}|\.0+)$/.exec(key);
  return whole ? whole[1] : TRUTH_WORDS.get(key) ?? key;
}

// Gives a function from a label to its number. A label that the rule does not name gets a number of its own.
function labelNumbers(fields) {
  const known = new Map(fields.flatMap((field) => field.labels).map(([label, number]) => [labelKey(label), number]));
  return (text) => {
    const key = labelKey(text);
    if (!known.has(key)) known.set(key, FIRST_OTHER_LABEL * (1 + known.size / 1e6));
    return known.get(key);
  };
}

// Returns the ordinal of a date typed as YYYY-MM-DD, as Python counts days, or NaN if it is no such date.
function dayNumber(text) {
  const time = /^\d{4}-\d\d-\d\d$/.test(text) ? Date.parse(text) : NaN;
  // A browser may take 30 February for a day in March.
  const isReal = !Number.isNaN(time) && new Date(time).toISOString().startsWith(text);
  return isReal ? time / MILLISECONDS_A_DAY + ORDINAL_OF_1970 : NaN;
}

// Gives the field's `values`, one for each way in which the rule reads it, and an `echo` or a `refusal`.
function readField(rule, field, text, numberOfLabel) {
  const [isGap, isNoNumber] = [rule.missing, rule.missingNumber].map((gaps) => gaps.includes(text.toLowerCase()));
  const reading = isNoNumber ? {} : readNumber(text, rule.notation, null);
  // The number goes by way of its digits, so that it is the same float that Python reads.
  const number = reading.number ? Number(inDigits(reading.number)) : NaN;
  const day = dayNumber(text);
  const word = isGap ? NaN : ["0", "1"].includes(labelKey(text)) ? Number(labelKey(text)) : numberOfLabel(text);
  const firstKnown = (...values) => values.find((value) => !Number.isNaN(value)) ?? NaN;
  // Text with a digit that is no number or date, such as 1,250, must not pass for a word.
  const bareWord = isNoNumber || /\d/.test(text) ? NaN : word;
  const label = (texts) => {
    if (!isGap || texts.map(labelKey).includes(labelKey(text))) return numberOfLabel(text);
    return texts.includes("") ? numberOfLabel("") : NaN;
  };
  const values = field.kinds.map((kind, i) => ({
    "needed number": number,
    number,
    "number or word": firstKnown(number, bareWord),
    day,
    "written day": day,
    anything: firstKnown(number, day * DAY_FACTOR, reading.isDoubtful ? NaN : word),
    label: label(field.texts[i]),
    segment: numberOfLabel(text),
  })[kind]);

  const isNeeded = field.kinds.includes("needed number");
  const typedKinds = values.filter((_, i) => !["label", "segment"].includes(field.kinds[i]));
  const isNamed = field.labels.some(([named]) => labelKey(named) === labelKey(text));
  const isUnread = isNeeded ? Number.isNaN(number) : typedKinds.length && typedKinds.every(Number.isNaN) && !isNoNumber && !isNamed;
  if (!text || !isUnread) return { values, echo: typedKinds.length ? reading.echo : "" };
  const refusal = field.kinds.includes("day") ? "Not a date. Type one such as 2026-01-31." : reading.refusal;
  return { values, refusal: refusal ?? "Not a number." };
}
