// Words the what-if box's banner: which policy wins at the typed costs, and how far that can be trusted.
const namesOf = (accounts) => series(accounts.map((each) => each.entry.name));
const inputNames = (boxes) => series(boxes.map((box) => box.name));

// Returns the difference between two accounts in words, such as "40 EUR a day".
function gap(data, dearer, cheaper) {
  return sentences(amount(excess(data.scale, dearer, cheaper)), data.unit, data.scale.words);
}

// Returns the winning accounts as `best`, the banner's first line as `lead`, and the `rest` of its text.
function verdict(data, accounts, boxes) {
  const none = (lead, rest) => ({ best: [], lead, rest });
  const refused = boxes.filter((box) => box.refused);
  if (refused.length) return none(`Cannot read ${inputNames(refused)}.`, "Nothing is priced until that is corrected.");
  const blank = boxes.filter((box) => box.number === null);
  if (blank.length) return none(`Enter a number for ${inputNames(blank)}.`, "The winner depends on it.");
  const unknown = accounts.filter((each) => !each.cost);
  const best = cheapest(accounts.filter((each) => !each.entry.picked));
  if (!best.length || unknown.some((each) => !each.entry.baseline)) {
    const why = unknown.length && `${namesOf(unknown)} cannot be priced: a count is unknown, or a cost divides by zero.`;
    return none("No winner can be named.", sentences(why));
  }

  const outside = boxes.filter((box) => box.outside);
  const warnings = sentences(
    outside.length && `You have gone outside the stated range of ${inputNames(outside)}.`,
    unknown.length && `Counts are missing for ${namesOf(unknown)}.`,
  );
  // A threshold picked by hand has had no fair test, so it is never called the best choice.
  const [leader, ...tied] = cheapest(accounts);
  if (leader.entry.picked && !tied.length) {
    const lead = `Your threshold is ahead of ${best[0].entry.name} by ${gap(data, best[0], leader)}`;
    return { best, lead, rest: sentences("But you picked it by looking at these same cases, which flatters it.", warnings) };
  }
  const lead = `${data.winnerLabel}: ${namesOf(best)}${best.length > 1 ? ", tied" : ""}`;
  const moved = boxes.filter((box) => box.moved);
  const rest = [standing(data, accounts, best, moved), chosenRule(data, accounts, best[0]), overtaken(data, accounts, best[0])];
  return { best, lead, rest: sentences(...rest, warnings) };
}

// Returns a sentence on whether the recommendation still holds, now that the boxes in `moved` have changed.
// The page only prices fixed decisions. The analysis knows what tuning again would gain, but for one cost at a time.
function standing(data, accounts, best, moved) {
  const recommended = accounts[data.recommended];
  if (!recommended?.cost) return "";
  if (!best.includes(recommended)) return `The recommended choice, "${recommended.entry.name}", is now behind by ${gap(data, recommended, best[0])}.`;
  if (!moved.length) return "This is the reported recommendation.";
  const checked = moved.length === 1 && moved[0].holds && moved[0].isWithin(moved[0].holds);
  if (checked || !data.retunable) return "The recommendation holds.";
  return "A new rule made for these values may do better: run stakes again with them.";
}

// Returns a sentence on how the user's own rule compares with the winner, or "" if the user chose none.
function chosenRule(data, accounts, winner) {
  const chosen = accounts[data.described];
  if (data.described === data.recommended || !chosen.cost) return "";
  const subject = `The chosen rule, "${chosen.entry.name}",`;
  if (chosen === winner) return "That is the chosen rule.";
  if (isDearer(chosen, winner)) return `${subject} is behind by ${gap(data, chosen, winner)}.`;
  if (!isDearer(winner, chosen)) return `${subject} does just as well.`;
  return `${subject} is ahead by ${gap(data, winner, chosen)}, but cannot be named the best (${chosen.entry.barred}).`;
}

// Returns a sentence on a policy that the ranking shows above the winner, or "". Such a policy cannot win, because it
// was passed over or breaks a constraint.
function overtaken(data, accounts, winner) {
  const reference = accounts[data.reference];
  if (reference?.cost && reference.entry.barred && data.reference !== data.described && isDearer(winner, reference)) {
    return `There is no ${data.profit ? "gain" : "saving"} against "${reference.entry.name}" (${reference.entry.barred}), which is ahead by ${gap(data, winner, reference)}.`;
  }
  const [rival] = inOrder(accounts.filter((each) => each.entry.passedOver && !each.entry.role));
  if (!rival?.cost || !isDearer(winner, rival)) return "";
  return `Here ${rival.entry.name}, which was passed over, is ahead by ${gap(data, winner, rival)}.`;
}
