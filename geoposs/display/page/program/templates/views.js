// The ways to colour the map. Each sorts the segments into bands, which the legend explains, and
// has its own `tip` for a place under the pointer and its own `lists` of streets.

const UNVALUED = { colour: "#cfcbc3", weight: 0.55 };
const QUIET = { colour: "#a9a5a0", weight: 0.7 };
const verdicts = once(() => [
  { label: say("Surely within budget"), colour: "#0b7a63", weight: 1.1 },
  { label: say("Possibly within budget"), colour: "#eba92c", weight: 1.1 },
  { label: say("Surely over budget"), colour: "#a79bb0", weight: 0.75 },
]);

/** Bands between `breaks`, each with its upper end. */
function graded(figureOf, breaks, ramp, tick) {
  const pick = (band) => ramp[Math.round((band * (ramp.length - 1)) / (breaks.length || 1))];
  return {
    bands: [0, ...breaks].map((_, band) => ({ colour: pick(band), weight: 1 })),
    ticks: breaks.map(tick),
    bandOf(segment) {
      const value = figureOf(segment);
      return Number.isNaN(value) ? NaN : breaks.filter((limit) => value > limit).length;
    },
  };
}

/** Bands that hold about equally many segments, with the roundest breaks that keep them apart. */
function evenly(figureOf, ramp, tick) {
  const shares = ramp.slice(1).map((_, band) => (band + 1) / ramp.length);
  const exact = quantiles(figureOf, shares).filter(Number.isFinite);
  const distinct = (round) => [...new Set(exact.map(round))];
  const [rough, fine] = [(value) => roundTo(value, 10 * stepOf(value)), rounded].map(distinct);
  const breaks = rough.length === fine.length ? rough : fine;
  return graded((segment) => rounded(figureOf(segment)), breaks, ramp, tick);
}

const priceText = (row) => figure(valueOf(row));
const widthOf = (row) => rangeOf(row).map(rounded).reduce((lower, upper) => upper - lower);

/** Two lists: the streets with the most of a figure, and those with the least. */
const extremes = (most, least, figureOf, cell) =>
  [{ title: most, key: figureOf, cell }, { title: least, key: (row) => -figureOf(row), cell }];
const byPrice = () => extremes(say("Dearest streets"), say("Cheapest streets"), valueOf, priceText);

function budgetView() {
  if (!state.budget) {
    const bandOf = (segment) => (hasValue(segment) ? 0 : NaN);
    return { title: say("Type a budget to see where it reaches"), bands: [QUIET], bandOf, tip: priceText, lists: byPrice() };
  }
  const budget = data.perArea && !home().area ? perArea(amount(state.budget)) : amount(state.budget);
  const among = (verdict, sign) => (row) => (verdictOf(row) === verdict ? sign * valueOf(row) : NaN);
  return {
    title: say("Where {budget} typically buys the chosen home ({home})", { budget, home: home().words }),
    note: say("Shares of all stretches with homes. “Surely” means that the whole {level} range is on that side of the budget.", { level: level() }),
    bands: verdicts(),
    bandOf: verdictOf,
    hasShares: true,
    tip: (row) => `${verdicts()[verdictOf(row)].label} (${priceText(row)})`,
    lists: [
      { title: say("Dearest streets that are surely within budget"), key: among(0, 1), cell: priceText },
      { title: say("Cheapest streets that are possibly within budget"), key: among(1, -1), cell: priceText },
      { title: say("Cheapest streets that are surely over budget"), key: among(2, -1), cell: priceText },
    ],
  };
}

function changeView() {
  const city = changeOf(cityRow());
  const [usual] = quantiles((segment) => Math.abs(changeOf(segment) - city), [0.95]);
  // The outer bands begin about where the furthest twentieth of the segments does.
  const step = [0.1, 0.2, 0.5, 1, 2, 3, 4, 6, 8, 10, 20].findLast((each) => each <= 40 * usual) ?? 0.1;
  const digits = step % 2 ? 1 : 0;
  const breaks = [-2.5, -1.5, -0.5, 0.5, 1.5, 2.5].map((k) => +(100 * city + k * step).toFixed(step < 0.2 ? 2 : digits) / 100);
  const [month, changeText] = [monthBack(yearsKnown()), (row) => signedPercent(changeOf(row))];
  return {
    title: say("Change in price since {month}", { month }),
    note: say("Overall it is {change}. Orange did better, and purple worse. Where lines are thin, the difference may be chance.", { change: signedPercent(city) }),
    isThin: (segment) => data.history.pace[segment] === 1,
    ...graded(changeOf, breaks, data.colours.signed, (share) => signedPercent(share, step < 0.2 ? 2 : digits)),
    tip: (row) => say("{change} since {month}", { change: changeText(row), month }),
    lists: extremes(say("Streets that did best"), say("Streets that did worst"), (row) => changeOf(row), changeText),
  };
}

function reasonView() {
  const { kinds } = data.colours;
  const named = themes().map((theme, at) => ({ label: capital(theme), colour: kinds[at % kinds.length], weight: 1 }));
  const bands = [...named, { label: say("Location"), ...QUIET }];
  const bandOf = (row) => {
    const sizes = effectsOf(row).map(Math.abs);
    return hasValue(row) ? sizes.indexOf(Math.max(...sizes)) : NaN;
  };
  const amountText = (row, band) => signed(roundTo(effectsOf(row)[band], stepOf(valueOf(cityRow()))));
  return {
    title: say("What most sets each street apart from the typical one, up or down"),
    bands,
    bandOf,
    tip: (row) => say("{label}: {figure}", { label: bands[bandOf(row)].label, figure: amountText(row, bandOf(row)) }),
    lists: named.map(({ label }, band) => ({
      title: say("{label}: where it counts most", { label }),
      key: (row) => Math.abs(effectsOf(row)[band]),
      cell: (row) => amountText(row, band),
    })),
  };
}

/** The views that this page can offer. */
const views = once(() => ({
  value: {
    label: say("Value"),
    make: () => ({ title: meaning(), ...evenly(valueOf, data.colours.value, brief), tip: priceText, lists: byPrice() }),
  },
  budget: { label: say("Budget"), make: budgetView },
  ...(data.history && { change: { label: say("Change"), make: changeView } }),
  range: {
    label: say("Uncertainty"),
    make: () => ({
      title: say("Width of the {level} range of the typical price", { level: level() }),
      note: say("The darker a street, the further apart the ends of its range."),
      ...evenly(widthOf, data.colours.range, brief),
      tip: (row) => between(...rangeOf(row).map(figure)),
      lists: extremes(say("Streets with the widest ranges"), say("Streets with the narrowest ranges"), widthOf, (row) => amount(widthOf(row))),
    }),
  },
  ...(themes().length && { reason: { label: say("Main reason"), make: reasonView } }),
}));

/** The chosen view, with each segment's band in `entries`. The last band has no value. */
function currentView() {
  const view = views()[state.view].make();
  const last = view.bands.length;
  const entries = new Uint8Array(data.segments).map((_, segment) => {
    const band = view.bandOf(segment);
    return Number.isNaN(band) ? last : band;
  });
  return { ...view, bands: [...view.bands, UNVALUED], entries };
}

function legend({ title, note, bands, ticks, entries, hasShares }) {
  const counts = bands.map(() => 0);
  for (const band of entries) counts[band]++;
  const unvalued = counts.pop();
  const swatch = ({ colour }) => h("i", { style: `background: ${colour}` });
  const share = (band) => {
    const rough = Math.round((100 * counts[band]) / (entries.length - unvalued));
    if (rough === 0 && counts[band]) return say("under {least}", { least: percent(0.01) });
    return rough === 100 && counts[band] < entries.length - unvalued ? say("over {most}", { most: percent(0.99) }) : percent(rough / 100);
  };
  const keys = bands.map((band, at) =>
    band.label && h("li", {}, swatch(band), band.label, hasShares && h("b", {}, share(at))));
  return [
    h("h2", {}, title),
    h("div", { class: "keys" },
      ticks && h("ol", { class: "ramp" },
        counts.map((_, at) => h("li", {}, swatch(bands[at]), at < ticks.length && h("span", {}, ticks[at])))),
      h("ul", {}, keys, unvalued > 0 &&
        h("li", { class: "unvalued" }, swatch(UNVALUED), say("No homes")))),
    note && h("p", {}, note),
  ];
}
