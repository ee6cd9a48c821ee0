// Amounts and floor areas, as people type them.

/** 400000, 400 000, 400,000, 400.000 or 350,5. Before "million", three digits are decimals. */
function typedNumber(digits, hasThousands = true) {
  const bare = digits.replace(/[\s'’]/g, "");
  const plain = hasThousands ? bare.replace(/[.,](?=\d{3}(\D|$)|\d\d,\d{3})/g, "") : bare;
  return Number(plain.replace(",", "."));
}

/** The words for the page's currency or, where it has none, for any. */
const currencyWords = once(() => {
  const codes = isCode(data.currency) ? [data.currency] : data.currency ? [] : Intl.supportedValuesOf("currency");
  const names = [LANGUAGE, "en"].flatMap((language) => codes.flatMap((currency) => {
    const format = new Intl.NumberFormat(language, { style: "currency", currency, currencyDisplay: "name", maximumFractionDigits: 0 });
    return [1, 2].map((count) => format.formatToParts(count).find(({ type }) => type === "currency").value);
  }));
  return new Set([data.currency ?? "", ...codes, ...names].flatMap(plainWords));
});

/** Such as €400k, 1,200k, 1.2m or 300000 euros. Anything else is NaN. */
function parseBudget(typed) {
  const [, before, digits, after] = typed.match(/^(\D*)(\d[\d.,\s'’]*)(\D*)$/) ?? [];
  if (!digits || before.includes("-")) return NaN;
  const scales = [[1e3, "k thousand", say("thousand")], [1e6, "m million millions", say("million"), say("millions")]];
  const scaleOf = (word) => scales.find(([, ...words]) => words.flatMap(plainWords).includes(word))?.[0];
  const words = plainWords(`${before} ${after}`).filter((word) => scaleOf(word) || !(currencyWords().has(word) || isListed("articles", word)));
  const scale = words.length ? scaleOf(words.join(" ")) : 1;
  const budget = typedNumber(digits, scale !== 1e6) * scale;
  return budget > 0 ? Math.round(100 * budget) / 100 : NaN;
}

/** Such as 45, 45 sqm or 500 sq ft, in the page's unit. Anything else is NaN. */
function parseArea(typed) {
  const [, digits, rest] = typed.match(/^(\d[\d.,\s]*)(.*)$/) ?? [];
  if (!digits) return NaN;
  const { areaUnits, squareMetres } = data.vocabulary;
  const spelt = (text) => text.toLowerCase().normalize("NFKD").replace(/[\u0300-\u036f.]/g, "").trim().normalize("NFC");
  const units = [[`|${spelt(data.areaUnit)}`, squareMetres], [`m|${spelt(say("square metres"))}`, 1], ...areaUnits];
  const [, size] = units.find(([pattern]) => new RegExp(`^(?:${pattern})$`).test(spelt(rest))) ?? [];
  return +((typedNumber(digits) * size) / squareMetres).toPrecision(4);
}
