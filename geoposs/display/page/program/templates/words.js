// Numbers in words, and elements made of text. Nothing here or elsewhere parses a string as HTML.

/** What `packing.py` packed. `main.js` fills it before anything else runs. */
const data = {};

const $ = (id) => document.getElementById(id);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else element.setAttribute(name, value);
  }
  return fill(element, children);
}

/** Replace an element's children. Those that are false or missing are left out. */
function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

const h = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** The last place that is shown: the third digit. */
const stepOf = (value) => 10 ** (Math.floor(Math.log10(Math.abs(value) || 1)) - 2);
const roundTo = (value, step) =>
  step < 1 ? Math.round(value / step) / Math.round(1 / step) : Math.round(value / step) * step;
const rounded = (value) => roundTo(value, stepOf(value));

/** An amount, with every digit that it has. A currency that is no ISO code follows as text. */
function amount(value, options = {}) {
  const isCode = /^[A-Z]{3}$/.test(data.currency);
  const style = isCode && { style: "currency", currency: data.currency };
  const text = value.toLocaleString("en", { maximumSignificantDigits: 12, ...style, ...options });
  return (isCode || !data.currency || options.notation ? text : `${text}\u00a0${data.currency}`);
}

const figure = (value) => amount(rounded(value));
const brief = (value) => amount(rounded(value), { notation: "compact" });
/** Text that a narrow screen must not break. */
const unbroken = (text) => h("span", { class: "whole" }, text);
const signed = (value) => `${value < 0 ? "−" : "+"}${amount(Math.abs(value))}`;
const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const percent = (share) => `${+(100 * share).toPrecision(3)}%`;
const measured = (value, digits = 2) => value.toLocaleString("en", { maximumSignificantDigits: digits });
const distance = (metres) =>
  metres < 995 ? `${roundTo(metres, metres < 100 ? 1 : 10)} m` : `${measured(metres / 1000)} km`;

function signedPercent(share, digits = 1) {
  const size = Math.abs(100 * share).toFixed(digits);
  return `${+size === 0 ? "" : share < 0 ? "−" : "+"}${size}%`;
}

function monthName(year, month, style = "long") {
  return new Date(Date.UTC(year, month)).toLocaleDateString("en", {
    month: style, year: "numeric", timeZone: "UTC",
  });
}

/** "a flat of 60 m²", "an apartment". */
function aHome({ words }) {
  const plain = words.replace(/(?<=^| )\p{Lu}(?=\p{Ll})/gu, (letter) => letter.toLowerCase());
  return `${/^[aeiou]/i.test(plain) ? "an" : "a"} ${plain}`;
}

const rangeName = () => `${percent(data.level)} range`;

/** What every figure is, such as "Typical price of a flat of 60 m², on 31 December 2024". */
function meaning() {
  const when = data.when ? `, ${data.when}` : "";
  return `Typical price${data.perArea ? ` per ${data.areaUnit}` : ""} of ${aHome(home())}${when}`;
}

/** A budget as people type it: 400000, 400 000, 400,000, 400.000, €400k, 1,200k or 1.2m. Else NaN. */
function parseBudget(typed) {
  const bare = typed.replace(data.currency ?? "", "").replace(/[\s'’\p{Sc}]/gu, "");
  const [, digits, suffix] = bare.toLowerCase().match(/^([\d.,]+)(k|m|million)?$/) ?? [];
  if (!digits) return NaN;
  // Before an m, three digits are decimals. Anywhere else they are thousands.
  const plain = suffix?.[0] === "m" ? digits : digits.replace(/[.,](?=\d{3}(\D|$)|\d\d,\d{3})/g, "");
  const budget = Number(plain.replace(",", ".")) * (suffix ? (suffix === "k" ? 1e3 : 1e6) : 1);
  return budget > 0 ? Math.round(100 * budget) / 100 : NaN;
}
