// Provides exact fractions, and the same rounding for display as stakes.core.numbers.
class Exact {
  constructor(top, bottom = 1n) {
    let [a, b] = [top < 0n ? -top : top, bottom < 0n ? -bottom : bottom];
    while (b) [a, b] = [b, a % b];
    if (bottom < 0n) a = -a;
    this.top = top / a;
    this.bottom = bottom / a;
  }

  // Returns the fraction for "2/3", "1.5e-3" or a number, which is read as its shortest decimal. Anything else gives null.
  static of(value) {
    const text = String(value);
    if (text.includes("/")) return new Exact(...text.split("/").map(BigInt));
    const parts = /^(-?)(?=\.?\d)(\d*)\.?(\d*)(?:e([+-]?\d{1,3}))?$/i.exec(text);
    if (!parts) return null;
    const digits = BigInt(parts[1] + parts[2] + parts[3]);
    const shift = BigInt(Number(parts[4] ?? 0) - parts[3].length);
    return shift < 0n ? new Exact(digits, 10n ** -shift) : new Exact(digits * 10n ** shift);
  }

  plus(other) { return new Exact(this.top * other.bottom + other.top * this.bottom, this.bottom * other.bottom); }
  minus(other) { return this.plus(other.negated()); }
  times(other) { return new Exact(this.top * other.top, this.bottom * other.bottom); }
  over(other) { return other.top ? new Exact(this.top * other.bottom, this.bottom * other.top) : null; }
  negated() { return new Exact(-this.top, this.bottom); }
  abs() { return this.top < 0n ? this.negated() : this; }
  compare(other) { return Math.sign(Number(this.top * other.bottom - other.top * this.bottom)); }

  // The nearest float. It goes by way of decimal digits, since either part alone may be too large for a float.
  get float() {
    const shift = Math.max(0, 25 + String(this.bottom).length - String(this.top).length);
    return Number(`${(this.top * 10n ** BigInt(shift)) / this.bottom}e-${shift}`);
  }
}

const ZERO = new Exact(0n);
const ONE = new Exact(1n);

// Returns a fraction as text with this many decimals, and with commas between the thousands.
function fixed(value, places) {
  const scaled = (2n * value.abs().top * 10n ** BigInt(places) + value.bottom) / (2n * value.bottom);
  const digits = String(scaled).padStart(places + 1, "0");
  const whole = digits.slice(0, digits.length - places).replace(/\B(?=(\d{3})+$)/g, ",");
  return (value.top < 0n && scaled ? "-" : "") + whole + (places ? "." + digits.slice(-places) : "");
}

// Returns a fraction as text to so many significant digits, or "-" for null.
function figure(value, digits = 4) {
  if (value === null) return "-";
  if (!value.float) return "0";
  const magnitude = Math.floor(Math.log10(Math.abs(value.float)));
  if (magnitude <= -9 || magnitude >= 18) {
    return value.float.toExponential(digits - 1).replace(/\.?0+e/, "e").replace(/e([+-])(\d)$/, "e$10$2");
  }
  const text = fixed(value, Math.max(0, digits - 1 - magnitude));
  return text.includes(".") ? text.replace(/\.?0+$/, "") : text;
}

// Returns money as text: to the cent from 10 to under 10,000, and otherwise as `figure` does.
function amount(value) {
  const size = value === null ? 0 : Math.abs(value.float);
  return size >= 10 && size < 10000 ? fixed(value, 2).replace(/\.00$/, "") : figure(value);
}

// Returns a share as a percentage to one decimal, or to more if it is very near 0 or 1.
function percent(share) {
  if (share === null) return "-";
  const size = share.float;
  const hundredths = share.times(new Exact(100n));
  const nearAnEnd = (size !== 0 && Math.abs(size) < 0.001) || (size >= 0.9995 && size < 1);
  return (nearAnEnd ? figure(hundredths, size < 0.5 ? 2 : 6) : fixed(hundredths, 1)) + "%";
}
