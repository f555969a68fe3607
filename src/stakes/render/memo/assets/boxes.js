// A Box is the input for one cost: the number that it holds, and the note below it on how that was read.
class Box {
  constructor(field, input, notation) {
    this.field = field;
    this.name = input.name;
    this.notation = notation;
    this.signs = input.multiplier ? [] : notation.signs;
    this.reported = Exact.of(input.value);
    this.range = input.range?.map(Exact.of);
    this.holds = input.holds?.map(Exact.of);
  }

  // Whether the box no longer holds the reported value.
  get moved() { return !this.number || !this.reported || this.number.compare(this.reported) !== 0; }
  // Whether its number lies outside the range that the user stated.
  get outside() { return Boolean(this.number && this.range) && !this.isWithin(this.range); }

  isWithin([low, high]) { return low.compare(this.number) <= 0 && this.number.compare(high) <= 0; }

  // Reads the typed text into `number`, which is null if the box is blank or refused, and updates the box's look.
  read() {
    const { field } = this;
    const text = field.value.trim();
    const changed = text !== field.defaultValue;
    // The reported value may be a fraction that its decimal only comes near.
    const reading = changed && text ? readNumber(text, this.notation, this.signs) : { number: text ? this.reported : null };
    this.number = reading.number;
    this.refused = Boolean(reading.refusal);

    field.style.setProperty("--characters", Math.min(field.value.length, LONGEST_NUMBER));
    field.classList.toggle("changed", changed);
    field.classList.toggle("outside", this.outside);
    field.setAttribute("aria-invalid", this.number === null);
    const warning = this.outside && `Outside the stated range, ${this.range.map((end) => figure(end, 12)).join(" to ")}.`;
    this.showNote(sentences(reading.refusal, reading.echo, warning));
  }

  // Shows the text under the box, or hides the note if the text is empty.
  showNote(text) {
    if (text && !this.note) {
      this.note = element("small", "reading");
      this.note.id = `${this.field.id}-reading`;
      this.field.after(this.note);
      this.field.setAttribute("aria-describedby", this.note.id);
    }
    if (!this.note) return;
    this.note.textContent = text;
    this.note.hidden = !text;
  }
}
