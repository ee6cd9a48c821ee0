// Sentences and numbers in the page's language, and elements made of text. Nothing here or elsewhere parses a string as HTML.

/** What `packing.py` packed. `main.js` fills it before anything else runs. */
const data = {};

const LANGUAGE = document.documentElement.lang;

function once(make) {
  let made;
  return () => (made ??= make());
}

/** Fill a message's placeholders. With an element among the values, the result is a list of parts. */
function withValues(text, values) {
  const parts = text.split(/\{(\w+)\}/).map((part, at) => (at % 2 ? values[part] : part));
  return parts.every((part) => typeof part === "string") ? parts.join("") : parts;
}

/** As `say` and `say_count` of `geoposs.language`. */
const say = (message, values = {}) => withValues(data.messages?.[message] ?? message, values);

function sayCount(one, several, count, values = {}) {
  const form = new Intl.PluralRules(LANGUAGE).select(count) === "one" ? 0 : 1;
  return withValues((data.messages[one] ?? [one, several])[form], { count: measured(count, 12), ...values });
}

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

const isCode = (currency) => /^[A-Z]{3}$/.test(currency);
const inLocale = (value, options) => value.toLocaleString(LANGUAGE, { useGrouping: "always", ...options });

/** An amount, with every digit that it has. A currency that is no ISO code follows as text. */
function amount(value, options = {}) {
  const style = isCode(data.currency) && { style: "currency", currency: data.currency };
  const text = inLocale(value, { maximumSignificantDigits: 12, ...style, ...options });
  return style || !data.currency || options.notation ? text : `${text}\u00a0${data.currency}`;
}

const figure = (value) => amount(rounded(value));
/** For ticks. Beside “170 mil” there is no room for the currency. */
const brief = (value) => amount(rounded(value), { notation: "compact", ...(LANGUAGE !== "en" && { style: "decimal" }) });
/** Text that a narrow screen must not break. */
const unbroken = (text) => h("span", { class: "whole" }, text);
const signed = (value) => `${value < 0 ? "−" : "+"}${amount(Math.abs(value))}`;
const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const percent = (share, digits = 3) => inLocale(share, { style: "percent", maximumSignificantDigits: digits });
const measured = (value, digits = 2) => inLocale(value, { maximumSignificantDigits: digits });
const distance = (metres) =>
  metres < 995 ? `${roundTo(metres, metres < 100 ? 1 : 10)} m` : `${measured(metres / 1000)} km`;

const signedPercent = (share, digits = 1, signDisplay = "exceptZero") =>
  inLocale(share, { style: "percent", signDisplay, minimumFractionDigits: digits, maximumFractionDigits: digits }).replace("-", "−");
const wholePercent = (share) => signedPercent(share, 0, "never");

function monthName(year, month, style = "long") {
  return new Date(Date.UTC(year, month)).toLocaleDateString(LANGUAGE, {
    month: style, year: "numeric", timeZone: "UTC",
  });
}

const level = () => percent(data.level);
const onDate = (what) => (data.date ? say("{what}, on {date}", { what, date: data.date }) : what);
const perArea = (price) => say("{amount} per {unit}", { amount: price, unit: data.areaUnit });

/** What every figure is, such as "Typical price: flat of 60 m², on 31 December 2024". */
const meaning = () => say("{label}: {figure}", { label: data.price, figure: onDate(home().words) });
