// The parts of the page that speak of the whole city, for the home that is chosen.

const LISTED = 5;
const link = (row) => h("button", { type: "button", class: "link", click: () => visit(row) }, nameOf(row));

function lead() {
  const ofStreet = (at) => (at < data.streets ? valueOf(data.segments + at) : NaN);
  const [low, high] = quantiles(data.ranksStreets ? ofStreet : valueOf, [0.1, 0.9]).map(figure).map(unbroken);
  const typical = h("b", {}, figure(valueOf(cityRow())));
  const worth = { home: home().words, price: data.perArea ? perArea(typical) : typical, date: data.date };
  return [
    data.date
      ? say("On a typical street, the chosen home ({home}) was worth {price} on {date}.", worth)
      : say("On a typical street, the chosen home ({home}) was worth {price}.", worth),
    " ",
    data.ranksStreets
      ? say("Eight streets in ten lie between {low} and {high}.", { low, high })
      : say("Eight stretches of street in ten lie between {low} and {high}.", { low, high }),
  ];
}

/** What stands beside the map until a street is picked: the streets that stand out in this view. */
function overview() {
  const sold = streetRows().filter((row) => data.counts[row] >= data.fewest && hasValue(row));
  const table = ({ title, key, cell }) => {
    const ranked = sold.map((row) => [key(row), row]).filter(([size]) => size > -Infinity).sort(([one], [other]) => other - one);
    return ranked.length > 0 && part(title, h("table", { class: "ranking" }, ranked.slice(0, LISTED).map(([, row]) =>
      h("tr", {}, h("th", { scope: "row" }, link(row)), h("td", {}, cell(row))))));
  };
  return [
    h("p", { class: "hint" }, data.streets
      ? say("Pick a street on the map, or search for one, to see what is known of it.")
      : say("Pick a street on the map to see what is known of it.")),
    sold.length >= 2 * LISTED && [
      view.lists.map(table),
      aside(say("Whole streets with at least {count} sales. Their ranges may overlap, so the order is not certain.", { count: `${data.fewest}` })),
    ],
  ];
}

let sorting = { column: 1, sign: -1 };

function districtTable() {
  const rows = districtRows().filter(hasValue);
  const ends = rows.flatMap(rangeOf);
  const x = linear(Math.min(...ends), Math.max(...ends), 2, 98);
  const plot = (row) => {
    const [lower, upper] = rangeOf(row).map(x);
    return [h("span", { style: `left: ${lower}%; width: ${upper - lower}%` }), h("i", { style: `left: ${x(valueOf(row))}%` })];
  };
  const columns = [
    [say("District"), "", link, nameOf],
    [say("Value"), "", (row) => h("b", {}, figure(valueOf(row))), valueOf],
    ["", "plot", plot],
    [capital(say("{level} range", { level: level() })), "wide", rangeText],
    data.history && [say("Since {month}", { month: monthBack(yearsKnown()) }), "", (row) => signedPercent(changeOf(row)), changeOf],
    [say("Sales"), "wide", (row) => (data.counts[row] < 0 ? say("under {least}", { least: `${data.fewest}` }) : countText(row)), (row) => data.counts[row]],
  ].filter(Boolean);
  const [key, byName] = [columns[sorting.column][3], new Intl.Collator(LANGUAGE, { numeric: true }).compare];
  rows.sort((one, other) => sorting.sign * (sorting.column ? key(one) - key(other) : byName(key(one), key(other))));
  const sortBy = (column) => {
    sorting = { column, sign: column === sorting.column ? -sorting.sign : column ? -1 : 1 };
    fill($("districts"), districtTable()).querySelector("[aria-sort] button").focus();
  };
  const heading = ([title, kind, , sorts], at) => h("th",
    { scope: "col", class: kind, ...(at === sorting.column && { "aria-sort": sorting.sign > 0 ? "ascending" : "descending" }) },
    sorts ? h("button", { type: "button", click: () => sortBy(at) }, title) : title);
  return [
    aside(`${meaning()}.`),
    h("table", { class: "districts" },
      h("thead", {}, h("tr", {}, columns.map(heading))),
      h("tbody", {}, rows.map((row) => h("tr", {},
        columns.map(([, kind, cell], at) => (at ? h("td", { class: kind }, cell(row)) : h("th", { scope: "row" }, cell(row)))))))),
  ];
}

function cityHistory() {
  const [whole, latest] = [yearsKnown(), 1].map((years) => changeOf(cityRow(), years));
  const size = (change) => ({ change: h("b", {}, signedPercent(change, 1, "never")) });
  const period = { start: monthBack(yearsKnown()), end: monthBack(0), home: home().words, ...size(whole) };
  const [isLevel, isLevelLately] = [whole, latest].map((change, at) => Math.abs(Math.log1p(change)) < data.history.unclear[at]);
  return [
    h("p", {},
      isLevel ? say("From {start} to {end}, the price of the chosen home ({home}) on a typical street did not clearly rise or fall.", period) : whole < 0
        ? say("From {start} to {end}, the price of the chosen home ({home}) on a typical street fell by {change}.", period)
        : say("From {start} to {end}, the price of the chosen home ({home}) on a typical street rose by {change}.", period),
      " ",
      yearsKnown() > 1 && [isLevelLately ? say("In the last of those years it did not clearly rise or fall.") : latest < 0
        ? say("In the last of those years it fell by {change}.", size(latest))
        : say("In the last of those years it rose by {change}.", size(latest)), " "],
      say("Inflation is not taken out.")),
    historyChart(cityRow(), Math.min(680, $("history").clientWidth || 680), 200),
  ];
}

function usualRange() {
  const [usual] = quantiles((segment) => rangeOf(segment).reduce((lower, upper) => upper - lower) / (2 * valueOf(segment)), [0.5]);
  return say("It usually reaches {reach} to each side of the value.", { reach: wholePercent(usual) });
}

/** Each element that the page may have, with what fills it. */
const CITY_PARTS = {
  lead,
  traits: () => home().traits.length > 0 && say("Also assumed of this home: {traits}.", { traits: home().traits.join(", ") }),
  districts: districtTable,
  history: cityHistory,
  "usual-range": usualRange,
};
