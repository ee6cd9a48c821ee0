// The parts of the page that speak of the whole city, for the home that is chosen.

const LISTED = 5;
const link = (row) => h("button", { type: "button", class: "link", click: () => visit(row) }, nameOf(row));
const byValue = (rows) => rows.filter(hasValue).sort((one, other) => valueOf(other) - valueOf(one));

function lead() {
  const ofStreet = (at) => (at < data.streets ? valueOf(data.segments + at) : NaN);
  const [cheap, dear] = quantiles(data.ranksStreets ? ofStreet : valueOf, [0.1, 0.9]).map(figure).map(unbroken);
  const spread = [`Eight ${data.ranksStreets ? "streets" : "stretches of street"} in ten lie between `, cheap, " and ", dear, "."];
  const typical = h("b", {}, figure(valueOf(cityRow())));
  const when = data.when ? ` ${data.when}` : "";
  return [`${capital(aHome(home()))} on a typical street was worth `, typical, `${data.perArea ? ` per ${data.areaUnit}` : ""}${when}. `, spread];
}

/** What stands beside the map until a street is picked. */
function overview() {
  const ranked = byValue(streetRows().filter((row) => data.counts[row] >= data.fewest));
  const table = (title, rows) => part(title, h("table", { class: "ranking" },
    rows.map((row) => h("tr", {}, h("th", { scope: "row" }, link(row)), h("td", {}, figure(valueOf(row)))))));
  return [
    h("p", { class: "hint" }, `Pick a street on the map${data.streets ? ", or search for one," : ""} to see what is known of it.`),
    ranked.length >= 2 * LISTED && [
      table("Dearest streets", ranked.slice(0, LISTED)),
      table("Cheapest streets", ranked.slice(-LISTED).reverse()),
      aside(`Whole streets with at least ${data.fewest} sales. Their ranges may overlap, so the order is not certain.`),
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
    ["District", "", link, nameOf],
    ["Value", "", (row) => h("b", {}, figure(valueOf(row))), valueOf],
    ["", "plot", plot],
    [capital(rangeName()), "wide", rangeText],
    data.history && [`Since ${monthBack(yearsKnown())}`, "", (row) => signedPercent(changeOf(row)), changeOf],
    ["Sales", "wide", (row) => (data.counts[row] < 0 ? `under ${data.fewest}` : countText(row)), (row) => data.counts[row]],
  ].filter(Boolean);
  const [key, byName] = [columns[sorting.column][3], new Intl.Collator("en", { numeric: true }).compare];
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
  const moved = (years) => {
    const change = changeOf(cityRow(), years);
    return [change < 0 ? "fell by " : "rose by ", h("b", {}, signedPercent(Math.abs(change)).replace("+", ""))];
  };
  return [
    h("p", {}, `From ${monthBack(yearsKnown())} to ${monthBack(0)}, the price of ${aHome(home())} on a typical street `,
      moved(yearsKnown()), yearsKnown() > 1 && [". In the last of those years it ", moved(1)], ". Inflation is not taken out."),
    historyChart(cityRow(), Math.min(680, $("history").clientWidth || 680), 200),
  ];
}

function usualRange() {
  const [usual] = quantiles((segment) => rangeOf(segment).reduce((lower, upper) => upper - lower) / (2 * valueOf(segment)), [0.5]);
  return `It usually reaches ${Math.round(100 * usual)}% to each side of the value.`;
}

/** Each element that the page may have, with what fills it. */
const CITY_PARTS = {
  lead,
  traits: () => home().traits.length > 0 && `Also assumed of this home: ${home().traits.join(", ")}.`,
  districts: districtTable,
  history: cityHistory,
  "usual-range": usualRange,
};
