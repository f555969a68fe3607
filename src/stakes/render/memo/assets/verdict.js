// What the banner says: who wins at the typed costs, and how far that can be trusted.
const namesOf = (accounts) => series(accounts.map((each) => each.entry.name));
const labelsOf = (boxes) => series(boxes.map((box) => box.label));

// In the figure that picks the winner, which need not be the total.
function gap(data, dearer, cheaper) {
  const over = { cost_per_case: "a case", projected_cost: `per ${figure(Exact.of(data.volume))} cases` }[data.rankedBy];
  return sentences(amount(dearer.rank.minus(cheaper.rank)), data.unit, over);
}

// Gives the winning accounts, the banner's first line and the rest.
function verdict(data, accounts, boxes) {
  const none = (lead, rest) => ({ best: [], lead, rest });
  const refused = boxes.filter((box) => box.refused);
  if (refused.length) return none(`Cannot read ${labelsOf(refused)}.`, "Nothing is priced until that is corrected.");
  const blank = boxes.filter((box) => box.number === null);
  if (blank.length) return none(`Enter a number for ${labelsOf(blank)}.`, "The winner depends on it.");
  const unknown = accounts.filter((each) => !each.rank);
  const best = cheapest(accounts.filter((each) => !each.entry.picked));
  if (!best.length || unknown.some((each) => !each.entry.baseline)) {
    const why = unknown.length && `${namesOf(unknown)} cannot be priced: a count is unknown, or a cost divides by zero.`;
    return none("No winner can be named.", sentences(why));
  }

  const outside = boxes.filter((box) => box.outside);
  const warnings = sentences(
    outside.length && `${labelsOf(outside)} ${outside.length > 1 ? "are outside their stated ranges" : "is outside its stated range"}.`,
    unknown.length && `Counts are missing for ${namesOf(unknown)}.`,
  );
  // A threshold picked by hand has had no fair test, so it is never called the best choice.
  const [leader, ...tied] = cheapest(accounts);
  if (leader.entry.picked && !tied.length) {
    const lead = `Your threshold is ahead of ${best[0].entry.name} by ${gap(data, best[0], leader)}`;
    return { best, lead, rest: sentences("But it was picked on the rows that judge it.", warnings) };
  }
  const lead = `${data.winnerLabel}: ${namesOf(best)}${best.length > 1 ? ", tied" : ""}`;
  const moved = boxes.filter((box) => box.moved);
  return { best, lead, rest: sentences(standing(data, accounts, best, moved), overtaken(data, accounts, best[0]), warnings) };
}

// The page prices fixed decisions. Only the analysis knows what tuning again would gain, and only for one cost at a time.
function standing(data, accounts, best, moved) {
  const recommended = accounts[data.recommended];
  if (!recommended?.rank) return "";
  if (!best.includes(recommended)) return `The recommended ${recommended.entry.name} is now behind by ${gap(data, recommended, best[0])}.`;
  if (!moved.length) return "This is the reported recommendation.";
  const checked = moved.length === 1 && moved[0].holds && moved[0].isWithin(moved[0].holds);
  if (checked || !data.retunable) return "The recommendation holds.";
  return "A rule tuned for these values may do better: run stakes again with them.";
}

// A rule that was passed over cannot win, but the ranking shows it above the winner.
function overtaken(data, accounts, winner) {
  const [rival] = inOrder(accounts.filter((each) => each.entry.barred === "passed over"));
  if (!rival?.rank || !isDearer(winner, rival)) return "";
  return `Here ${rival.entry.name}, which was passed over, is ahead by ${gap(data, winner, rival)}.`;
}
