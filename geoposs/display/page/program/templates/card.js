// The card of the place that a reader picked. It stands beside the map, never on it.

const part = (title, ...content) => h("section", {}, h("h3", {}, title), content);
const aside = (...content) => h("p", { class: "soft" }, content);
const fromTo = ([lower, upper]) => [unbroken(figure(lower)), " to ", unbroken(figure(upper))];
const rangeText = (row) => fromTo(rangeOf(row));

/** A public page has its counts rounded down. */
function countText(row) {
  const ends = [data.counts[row], data.counts[row] + data.fewest - 1];
  return ends.slice(0, data.isRounded ? 2 : 1).map((count) => count.toLocaleString("en")).join(" to ");
}

function salesText(row) {
  const count = data.counts[row];
  return count < 0 ? `fewer than ${data.fewest} sales` : count ? `${countText(row)} ${count === 1 ? "sale" : "sales"}` : "no sale";
}

/** Where a segment or a street lies, to tell namesakes apart: its district, or else its bearing. */
function whereabouts(row, line = linesOf(row)[0]) {
  if (isDistrict(row) || line === undefined) return "";
  const { boxes, owners } = lines();
  const district = districtOf(owners[line]);
  if (district !== null) return `in ${nameOf(district)}`;
  const third = (axis) => cuts()[axis].filter((cut) => boxes[4 * line + axis] > cut).length;
  const words = [["north", "", "south"][third(1)], ["west", "", "east"][third(0)]].filter(Boolean);
  return `in the ${words.join("-") || "centre"}`;
}

const cuts = once(() => [0, 1].map((axis) => {
  const sorted = lines().boxes.filter((_, at) => at % 4 === axis).sort();
  return [1, 2].map((third) => sorted[Math.floor((third * sorted.length) / 3)]);
}));

function subtitle(row) {
  const metres = distance(data.metres[row]);
  if (isDistrict(row)) return `District, with ${metres} of streets`;
  if (isSegment(row)) return `A stretch of ${metres}${IS_REPORT ? "" : ` (segment ${idOf(row)})`}`;
  const middle = linesOf(row).at(linesOf(row).length / 2);
  return `The whole street, ${metres}, ${whereabouts(row, middle)}`;
}

const groupOf = (row) => (isDistrict(row) ? districtOf : streetOf);

/** A street's value is an average, and the map shows its stretches, so say how far they differ. */
function averageText(row) {
  const [least, most] = quantiles((segment) => (groupOf(row)(segment) === row ? valueOf(segment) : NaN), [0, 1]).map(figure);
  return least !== most && h("p", { class: "soft stretches" }, `This is an average. Its stretches run from ${least} to ${most}.`);
}

function valuePart(row) {
  if (!hasValue(row)) {
    if (isDistrict(row) && !data.metres[row]) return aside("No street of this map lies here.");
    return aside("No homes are known to front this, so it has no price.");
  }
  const verdict = state.budget && verdictOf(row);
  const words = ["surely within", "possibly within", "surely not within"];
  return [
    h("p", { class: "figure" }, figure(valueOf(row))),
    aside(meaning()),
    h("p", { class: "range" }, `${capital(rangeName())} of the typical price: `, h("b", {}, rangeText(row))),
    distributionChart(row),
    h("p", { class: "single" }, `${capital(rangeName())} for one home: `, h("b", {}, fromTo(singleRangeOf(row)))),
    words[verdict] && h("p", { class: "verdict" },
      h("i", { style: `background: ${VERDICTS[verdict].colour}` }),
      capital(`${isSegment(row) ? "" : "on average, "}${words[verdict]} a budget of ${amount(state.budget)}`)),
    aside(
      h("span", { class: "count" }, capital(salesText(row))),
      isDistrict(row) ? " in this district." : ` on this ${isSegment(row) ? "stretch" : "street"} itself.`,
      !isDistrict(row) && " The value also draws on sales nearby."),
    !isSegment(row) && averageText(row),
  ];
}

function changePart(row) {
  const line = (years) => h("li", {}, h("b", {}, signedPercent(changeOf(row, years))),
    ` since ${monthBack(years, "short")} `,
    h("span", { class: "soft" }, `(all streets: ${signedPercent(changeOf(cityRow(), years))})`));
  const pace = ["has done clearly better than", "cannot be told apart from", "has done clearly worse than"];
  return part("Over time", h("ul", { class: "changes" }, [...new Set([1, yearsKnown()])].map(line)),
    historyChart(row, 320, 96),
    h("p", { class: "soft pace" }, `Over this time it ${pace[data.history.pace[row]]} all streets together, whose pace is the dotted line.`));
}

/** In the order of the codes of `reasons.py`. Amounts count from the mean street, not the median. */
const CAVEATS = [
  "",
  "Other streets gain so much more from this that it is still below average.",
  "Other streets lose so much more by this that it is still above average.",
  "Its stretches differ in this, and the amount is their average.",
  "Around this figure, the link with prices runs against its usual direction.",
];

/** Such as "Distance to water: 120 m (city median 340 m)". */
function measurementText({ theme, label, unit, measure, effect, caveat }, row, isOneOfSeveral) {
  const digits = measured(measure[row]) === measured(measure[cityRow()]) ? 3 : 2;
  const [here, usual] = [row, cityRow()].map((each) => `${measured(measure[each], digits)}${unit === "%" ? "" : "\u00a0"}${unit}`.trim());
  const name = capital(label) === capital(theme) ? "" : `${label}: `;
  const isMedian = !isSegment(row) && quantiles((segment) => (groupOf(row)(segment) === row ? measure[segment] : NaN), [0, 1])
    .reduce((least, most) => least !== most);
  const way = isOneOfSeveral ? `, which ${effect[row] < 0 ? "lowers" : "raises"} the value` : "";
  return `${capital(`${name}${isMedian ? "median " : ""}${here}`)} (city median ${usual})${way}${caveat[row] ? `. ${CAVEATS[caveat[row]]}` : ""}`;
}

function reasonsPart(row) {
  const { typical, parts, rest, value } = reasonsOf(row);
  const largest = Math.max(Math.abs(rest), ...parts.map((each) => Math.abs(each.part))) || 1;
  const facts = (theme) => {
    const known = data.reasons.filter((reason) => reason.theme === theme && Number.isFinite(reason.measure[row]));
    return known.map((reason) => measurementText(reason, row, known.length > 1));
  };
  const line = (name, notes, size) => h("tr", {},
    h("th", { scope: "row" }, capital(name), notes.map((note) => h("small", {}, note))),
    h("td", { class: size < 0 ? "down" : "up" }, signed(size), h("i", { style: `width: ${(100 * Math.abs(size)) / largest}%` })));
  const total = (name, size, kind) => h("tr", { class: kind }, h("th", { scope: "row" }, name), h("td", {}, amount(size)));
  return part("Why this value", h("table", { class: "reasons" },
    total("A typical street", typical, ""),
    parts.map((each) => line(each.theme, facts(each.theme), each.part)),
    line("Location", ["What sales around here show, beyond any measured trait"], rest),
    total("Here", value, "sum")));
}

function salesPart(row, listed) {
  const { price, month, area, type, types, yearsOnly, oddness } = sales();
  const line = ({ sale, metres }) => {
    const year = Math.floor(month[sale] / 12);
    const facts = [
      month[sale] >= 0 && (yearsOnly ? year : monthName(year, month[sale] % 12, "short")),
      types[type[sale]],
      area[sale] > 0 && `${area[sale]} ${data.areaUnit}`,
      isSegment(row) && (metres ? `${distance(metres)} away` : "this stretch"),
      oddness[sale] > 30 && "an unusual price",
    ];
    return h("li", {}, h("b", {}, amount(price[sale])), h("small", {}, facts.filter(Boolean).join(" · ")));
  };
  return part(isSegment(row) ? "Sales nearby" : "Sales on this street",
    h("ol", { class: "sales" }, listed.map(line)),
    aside("Prices as paid at the time. These sales are among the latest, and the most like this home."));
}

/** Point out, in the card, the sale whose dot was touched. */
function touchSale(number) {
  [...$("card").querySelectorAll(".sales li")].forEach((item, at) => {
    if (item.classList.toggle("touched", at + 1 === number)) item.scrollIntoView({ block: "nearest" });
  });
}

function card(row, listed) {
  const street = isSegment(row) ? streetOf(row) : null;
  const isPart = street !== null && data.metres[street] > data.metres[row];
  return [
    h("header", {},
      h("h2", { tabindex: -1 }, nameOf(row)),
      h("button", { type: "button", class: "close", "aria-label": "Close", click: closeCard }, "×"),
      aside(subtitle(row), isPart && [" · ",
        h("button", { type: "button", class: "link", click: () => visit(street) }, "See the whole street")])),
    valuePart(row),
    hasValue(row) && [
      data.history && changePart(row),
      reasonsPart(row),
      listed.length > 0 && salesPart(row, listed),
    ],
  ];
}
