// The card of the place that a reader picked. It stands beside the map, never on it.

const part = (title, ...content) => h("section", {}, h("h3", {}, title), content);
const aside = (...content) => h("p", { class: "soft" }, content);
const between = (low, high) => say("{low} to {high}", { low, high });
const fromTo = (ends) => between(...ends.map(figure).map(unbroken));
const rangeText = (row) => fromTo(rangeOf(row));

/** A public page has its counts rounded down. */
function countText(row) {
  const [least, most] = [data.counts[row], data.counts[row] + data.fewest - 1].map((count) => measured(count, 12));
  return data.isRounded ? between(least, most) : least;
}

function salesText(row) {
  const count = data.counts[row];
  if (count < 0) return say("Fewer than {count} sales", { count: `${data.fewest}` });
  return count ? sayCount("{count} sale", "{count} sales", count, { count: countText(row) }) : say("No sale");
}

/** Where a segment or a street lies, to tell namesakes apart: its district, or else its bearing. */
function whereabouts(row, line = linesOf(row)[0]) {
  if (isDistrict(row) || line === undefined) return "";
  const { boxes, owners } = lines();
  const district = districtOf(owners[line]);
  if (district !== null) return nameOf(district);
  const third = (axis) => cuts()[axis].filter((cut) => boxes[4 * line + axis] > cut).length;
  return [
    [say("in the north-west"), say("in the north"), say("in the north-east")],
    [say("in the west"), say("in the centre"), say("in the east")],
    [say("in the south-west"), say("in the south"), say("in the south-east")],
  ][third(1)][third(0)];
}

const cuts = once(() => [0, 1].map((axis) => {
  const sorted = lines().boxes.filter((_, at) => at % 4 === axis).sort();
  return [1, 2].map((third) => sorted[Math.floor((third * sorted.length) / 3)]);
}));

function subtitle(row) {
  const length = distance(data.metres[row]);
  if (isDistrict(row)) return say("District, with {length} of streets", { length });
  if (isSegment(row)) {
    return IS_REPORT ? say("A stretch of {length}", { length }) : say("A stretch of {length} (segment {id})", { length, id: idOf(row) });
  }
  const middle = linesOf(row).at(linesOf(row).length / 2);
  return say("The whole street, {length}, {where}", { length, where: whereabouts(row, middle) });
}

/** How the card differs from what was typed. */
function askedText(row) {
  const { asked, number } = state;
  const notes = [
    asked && say("“{name}” is not on this map. This is a near match.", { name: asked }),
    number && !isDistrict(row) && (isSegment(row)
      ? say("Number {number} lies on this stretch, going by the numbers around it.", { number: `${number}` })
      : say("Number {number} cannot be placed, so this is the whole street.", { number: `${number}` })),
  ].filter(Boolean);
  return notes.length > 0 && h("p", { class: "asked" }, notes.join(" "));
}

const groupOf = (row) => (isDistrict(row) ? districtOf : streetOf);

/** A street's value is an average, and the map shows its stretches, so say how far they differ. */
function averageText(row) {
  const [least, most] = quantiles((segment) => (groupOf(row)(segment) === row ? valueOf(segment) : NaN), [0, 1]).map(figure);
  return least !== most && h("p", { class: "soft stretches" }, say("This is an average. Its stretches run from {least} to {most}.", { least, most }));
}

function valuePart(row) {
  if (!hasValue(row)) {
    if (isDistrict(row) && !data.metres[row]) return aside(say("No street of this map lies here."));
    return aside(say("No homes are known to front this, so it has no price."));
  }
  const [verdict, budget] = [state.budget ? verdictOf(row) : NaN, state.budget && amount(state.budget)];
  const said = budget && [
    say("surely within a budget of {budget}", { budget }),
    say("possibly within a budget of {budget}", { budget }),
    say("surely not within a budget of {budget}", { budget }),
  ][verdict];
  const count = { sales: h("span", { class: "count" }, salesText(row)) };
  return [
    h("p", { class: "figure" }, figure(valueOf(row))),
    aside(meaning()),
    h("p", { class: "range" }, say("{level} range of the typical price: {range}", { level: level(), range: h("b", {}, rangeText(row)) })),
    distributionChart(row),
    h("p", { class: "single" }, say("{level} range for one home: {range}", { level: level(), range: h("b", {}, fromTo(singleRangeOf(row))) })),
    said && h("p", { class: "verdict" },
      h("i", { style: `background: ${verdicts()[verdict].colour}` }),
      isSegment(row) ? capital(said) : say("On average, {verdict}", { verdict: said })),
    aside(isDistrict(row) ? say("{sales} in this district.", count)
      : isSegment(row) ? say("{sales} on this stretch itself. The value also draws on sales nearby.", count)
        : say("{sales} on this street itself. The value also draws on sales nearby.", count)),
    !isSegment(row) && averageText(row),
  ];
}

function changePart(row) {
  const line = (years) => h("li", {},
    say("{change} since {month}", { change: h("b", {}, signedPercent(changeOf(row, years))), month: monthBack(years, "short") }), " ",
    h("span", { class: "soft" }, say("(all streets: {change})", { change: signedPercent(changeOf(cityRow(), years)) })));
  const pace = [
    say("Over this time it has done clearly better than all streets together, whose pace is the dotted line."),
    say("Over this time it cannot be told apart from all streets together, whose pace is the dotted line."),
    say("Over this time it has done clearly worse than all streets together, whose pace is the dotted line."),
  ];
  return part(say("Over time"), h("ul", { class: "changes" }, [...new Set([1, yearsKnown()])].map(line)),
    historyChart(row, 320, 96),
    h("p", { class: "soft pace" }, pace[data.history.pace[row]]));
}

/** In the order of the codes of `reasons.py`. Amounts count from the mean street, not the median. */
const caveats = () => [
  "",
  say("The amount counts from the average street, which does better in this than the median one."),
  say("The amount counts from the average street, which does worse in this than the median one."),
  say("Its stretches differ in this, and the amount is their average."),
  say("Around this figure, the link with prices runs against its usual direction."),
];

/** Such as "Distance to water: 120 m (city median 340 m)". */
function measurementText({ theme, label, unit, measure, effect, caveat }, row, isOneOfSeveral) {
  const digits = measured(measure[row]) === measured(measure[cityRow()]) ? 3 : 2;
  const withUnit = (value) => (unit === "%" ? percent(value / 100, digits) : `${measured(value, digits)}\u00a0${unit}`.trim());
  const figures = { here: withUnit(measure[row]), usual: withUnit(measure[cityRow()]) };
  const isMedian = !isSegment(row) && quantiles((segment) => (groupOf(row)(segment) === row ? measure[segment] : NaN), [0, 1])
    .reduce((least, most) => least !== most);
  let text = isMedian ? say("median {here} (city median {usual})", figures) : say("{here} (city median {usual})", figures);
  text = capital(capital(label) === capital(theme) ? text : say("{label}: {figure}", { label, figure: text }));
  if (isOneOfSeveral) {
    text = effect[row] < 0 ? say("{fact}, which lowers the value", { fact: text }) : say("{fact}, which raises the value", { fact: text });
  }
  return caveat[row] ? `${text}. ${caveats()[caveat[row]]}` : text;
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
  return part(say("Why this value"), h("table", { class: "reasons" },
    total(say("A typical street"), typical, ""),
    parts.map((each) => line(each.theme, facts(each.theme), each.part)),
    line(say("Location"), [say("What sales around here show, beyond any measured trait")], rest),
    total(say("Here"), value, "sum")));
}

function salesPart(row, listed) {
  const { price, month, area, type, types, yearsOnly, oddness } = sales();
  const line = ({ sale, metres }) => {
    const year = Math.floor(month[sale] / 12);
    const facts = [
      month[sale] >= 0 && (yearsOnly ? `${year}` : monthName(year, month[sale] % 12, "short")),
      types[type[sale]],
      area[sale] > 0 && `${area[sale]} ${data.areaUnit}`,
      isSegment(row) && (metres ? say("{distance} away", { distance: distance(metres) }) : say("this stretch")),
      oddness[sale] > 30 && say("an unusual price"),
    ];
    return h("li", {}, h("b", {}, amount(price[sale])), h("small", {}, facts.filter(Boolean).join(" · ")));
  };
  return part(isSegment(row) ? say("Sales nearby") : say("Sales on this street"),
    h("ol", { class: "sales" }, listed.map(line)),
    aside(say("Prices as paid at the time. These sales are among the latest, and the most like this home.")));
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
      h("button", { type: "button", class: "close", "aria-label": say("Close"), click: closeCard }, "×"),
      aside(subtitle(row), isPart && [" · ",
        h("button", { type: "button", class: "link", click: () => visit(street) }, say("See the whole street"))])),
    askedText(row),
    valuePart(row),
    hasValue(row) && [
      data.history && changePart(row),
      reasonsPart(row),
      listed.length > 0 && salesPart(row, listed),
    ],
  ];
}
