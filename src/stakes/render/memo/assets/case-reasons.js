// Words the decision for one case, and the reason for it.
const capital = (text) => text[0].toUpperCase() + text.slice(1);
const listed = (items, word = "and") => (items.length > 1 ? `${items.slice(0, -1).join(", ")} ${word} ${items.at(-1)}` : items[0]);
const undecided = (...reasons) => ({ lead: "No decision yet", reasons });

// Returns the `lead`, which is the decision, and the `reasons`. `entries` are the fields as they were read, and `run`
// works out the rule's steps from their values.
function decision(rule, run, entries) {
  const names = (test) => entries.filter(test).map((entry) => entry.field.name);
  const refused = names((entry) => entry.refusal);
  if (refused.length) return undecided(`Correct ${listed(refused)}.`);
  const isNeeded = ({ kinds }) => kinds.includes("needed number") || kinds.includes("segment");
  // A score that has a price may be left empty until the rule asks for it.
  const isAwaited = (entry) => entry.isEmpty && rule.awaited.some(([name]) => name === entry.field.name);
  const lacking = names((entry) => entry.isEmpty && isNeeded(entry.field) && !isAwaited(entry));
  if (lacking.length) return undecided(`Fill in ${listed(lacking)}.`);

  const inputs = entries.flatMap((entry) => (isAwaited(entry) ? [rule.noScore] : entry.values));
  const values = run(inputs);
  const first = rule.knockOuts.find((each) => !values[each.fails]);
  if (first && !values[first.holds]) {
    const empty = names((entry) => entry.isEmpty && first.columns.includes(entry.field.name));
    const remedy = empty.length ? `Fill in ${listed(empty)}.` : `Check ${listed(first.columns)}.`;
    return undecided(`${remedy} The knock-out "${knockOutText(rule, first)}" comes first, and cannot be settled as the case stands.`);
  }
  const fault = rule.checks.find(([holds]) => !values[holds]);
  if (fault) return undecided(`The rule refuses this case: ${fault[1]}`);
  if (first) {
    const reason = `The knock-out "${knockOutText(rule, first)}" applies, and it comes before the rest of the rule.`;
    return { lead: `Decision: ${rule.actions[first.action].verb}`, reasons: [reason] };
  }
  const wanted = rule.awaited.find(([name, isUsed]) => values[isUsed] && names(isAwaited).includes(name));
  if (wanted) return { lead: `Decision: get ${wanted[0]}`, reasons: ["The rule buys that score for this case. Fill it in to see the action."] };
  const { lead, step, remarks, namesBatch } = underLimits(rule, values);
  remarks.push(...rule.awaited.filter(([, isUsed]) => !values[isUsed]).map(([name]) => `This case is not worth the price of ${name}, so that is not read.`));
  // Where the lead does not say that the cuts are those of an average batch, the reason does.
  const batch = step === rule.usual && rule.usual !== rule.withRoom && !namesBatch ? rule.averageBatch : "";
  const reason = rule.along ? bandReason(rule, run, { step, batch }, inputs, entries) : rule.why;
  return { lead, reasons: [`${rule.knockOuts.length ? "No knock-out applies. " : ""}${reason}`, ...remarks] };
}

// Returns a knock-out in words, such as "decline if age < 18".
function knockOutText(rule, knockOut) {
  return `${rule.actions[knockOut.action].verb} if ${knockOut.condition}`;
}

// Returns the `lead` and `remarks` for a case that no knock-out decides, which under a limit depend on the rest of the
// batch. `step` gives the action that the reason is to explain, and `namesBatch` tells if the lead names the batch.
function underLimits(rule, values) {
  const [usual, withRoom, whenFull] = [rule.usual, rule.withRoom, rule.whenFull ?? rule.usual].map((step) => rule.actions[values[step]]);
  const overtime = whenFull.hasOvertime ? ", on overtime" : "";
  if (rule.whenFull === null) return { lead: `Decision: ${usual.verb}`, step: rule.usual, remarks: [] };
  if (withRoom.isDrawn && withRoom !== whenFull) {
    const remark = "Only so many cases get that action. Where the rule cannot choose among them, it draws lots.";
    return { lead: `Decision: ${withRoom.verb} if it gets a place, and otherwise ${whenFull.verb}`, step: rule.withRoom, remarks: [remark] };
  }
  if (!rule.hasSeveralLimits && usual === withRoom && usual === whenFull) {
    const remark = overtime ? "If the places are all taken, it is still worth the overtime." : "It gets that however many cases compete for a place.";
    return { lead: `Decision: ${usual.verb}`, step: rule.usual, remarks: [remark] };
  }
  // With several limits, what a case without a place gets turns on which of them are full.
  const noPlace = rule.hasSeveralLimits ? "" : ` If it gets no place: ${whenFull.verb}${overtime}.`;
  const remark = `The decision ${noPlace ? "depends" : "can depend"} on the other cases in the batch. If there is room for it: ${withRoom.verb}.${noPlace}`;
  return { lead: `${rule.averageBatch}: ${usual.verb}`, step: rule.usual, remarks: [remark], namesBatch: true };
}

// Returns the reason for a decision: which band the score is in, where that band ends, and what lies beyond it.
function bandReason(rule, run, { step, batch }, inputs, entries) {
  const { along } = rule;
  const own = inputs[along.input];
  const decide = (value) => {
    const values = run(inputs.with(along.input, value));
    return rule.checks.every(([holds]) => values[holds]) ? values[step] : null;
  };
  const { start, end } = bandAround(decide, along, own);
  const verb = (action) => rule.actions[action].verb;
  const [reached, short] = along.runsDown ? ["at or below", "above"] : ["at or above", "below"];

  const held = entries.filter(({ field }) => field.movesCuts && field.name !== along.name).map(heldText);
  const setting = [batch, held.length && `${batch ? "with" : "With"} ${listed(held)}`].filter(Boolean).join(", ");
  const opening = (text) => (setting ? `${setting}, ${text}` : capital(text));
  if (!start && !end) return opening(`the rule is to ${verb(decide(own))} at any value of ${along.name}.`);

  const band = listed([start && `${reached} ${start.cut}`, end && `${short} ${end.cut}`].filter(Boolean));
  const beyond = [start && `${short} ${start.cut} it would ${verb(start.beyond)}`, end && `${reached} ${end.cut} it would ${verb(end.beyond)}`];
  const text = `the rule is to ${verb(decide(own))} when ${along.name} is ${band}, and this case has ${figure(Exact.of(own), 17)}.`;
  return `${opening(text)} ${capital(beyond.filter(Boolean).join(", and "))}.`;
}

// Returns words for one of the case's values that the cuts depend on, such as "amount at 500".
function heldText({ field, text, values }) {
  if (field.kinds[0] === "needed number") return `${field.name} at ${figure(Exact.of(values[0]), 17)}`;
  const hasOwnCuts = field.segments.some((label) => labelKey(label) === labelKey(text));
  return hasOwnCuts ? `${field.name} "${text}"` : `a value of ${field.name} that has no cuts of its own`;
}
