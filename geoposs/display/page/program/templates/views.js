// The ways to colour the map. Each sorts the segments into bands, which the legend explains.

const UNVALUED = { colour: "#cfcbc3", weight: 0.55 };
const QUIET = { colour: "#a9a5a0", weight: 0.7 };
const VERDICTS = [
  { label: "Surely within budget", colour: "#0b7a63", weight: 1.1 },
  { label: "Possibly", colour: "#eba92c", weight: 1.1 },
  { label: "Surely not", colour: "#a79bb0", weight: 0.75 },
];

/** Bands between `breaks`, each with its upper end. */
function graded(figureOf, breaks, ramp, say) {
  const pick = (band) => ramp[Math.round((band * (ramp.length - 1)) / (breaks.length || 1))];
  return {
    bands: [0, ...breaks].map((_, band) => ({ colour: pick(band), weight: 1 })),
    ticks: breaks.map(say),
    bandOf(segment) {
      const value = figureOf(segment);
      return Number.isNaN(value) ? NaN : breaks.filter((limit) => value > limit).length;
    },
  };
}

/** Bands that hold about equally many segments, with the roundest breaks that keep them apart. */
function evenly(figureOf, ramp, say) {
  const shares = ramp.slice(1).map((_, band) => (band + 1) / ramp.length);
  const exact = quantiles(figureOf, shares).filter(Number.isFinite);
  const distinct = (round) => [...new Set(exact.map(round))];
  const [rough, fine] = [(value) => roundTo(value, 10 * stepOf(value)), rounded].map(distinct);
  const breaks = rough.length === fine.length ? rough : fine;
  return graded((segment) => rounded(figureOf(segment)), breaks, ramp, say);
}

const VIEWS = {
  value: {
    label: "Value",
    isOffered: () => true,
    make: () => ({ title: meaning(), ...evenly(valueOf, data.colours.value, brief) }),
  },
  budget: {
    label: "Budget",
    isOffered: () => true,
    make: () => ({
      title: state.budget
        ? `Where ${amount(state.budget)}${data.perArea && !home().area ? ` per ${data.areaUnit}` : ""} typically buys ${aHome(home())}`
        : "Type a budget above to see where it reaches",
      note: state.budget && `Shares of all stretches with homes. “Surely” means that the whole ${rangeName()} is on that side of the budget.`,
      bands: state.budget ? VERDICTS : [QUIET],
      bandOf: state.budget ? verdictOf : (segment) => (hasValue(segment) ? 0 : NaN),
      hasShares: true,
    }),
  },
  change: {
    label: "Change",
    isOffered: () => data.history,
    make() {
      const city = changeOf(cityRow());
      const [usual] = quantiles((segment) => Math.abs(changeOf(segment) - city), [0.95]);
      const step = 2 * Math.max(1, Math.round((100 * usual) / 5));
      const breaks = [-2.5, -1.5, -0.5, 0.5, 1.5, 2.5].map((k) => (Math.round(100 * city) + k * step) / 100);
      return {
        title: `Change in price since ${monthBack(yearsKnown())}`,
        note: `Overall it is ${signedPercent(city)}. Red did better, and blue worse. Where lines are thin, the difference may be chance.`,
        isThin: (segment) => data.history.pace[segment] === 1,
        ...graded(changeOf, breaks, data.colours.signed.with(3, "#8a857d"), (share) => signedPercent(share, 0)),
      };
    },
  },
  range: {
    label: "Uncertainty",
    isOffered: () => true,
    make: () => ({
      title: `Width of the ${rangeName()} of the typical price`,
      note: "The darker a street, the further apart the ends of its range.",
      ...evenly((segment) => rangeOf(segment).map(rounded).reduce((lower, upper) => upper - lower), data.colours.range, brief),
    }),
  },
  reason: {
    label: "Main reason",
    isOffered: () => themes().length,
    make() {
      const { kinds } = data.colours;
      const named = themes().map((theme, at) => ({ label: capital(theme), colour: kinds[at % kinds.length], weight: 1 }));
      return {
        title: "What most sets each street apart from the typical one, up or down",
        bands: [...named, { label: "Location", ...QUIET }],
        bandOf(segment) {
          const sizes = effectsOf(segment).map(Math.abs);
          return hasValue(segment) ? sizes.indexOf(Math.max(...sizes)) : NaN;
        },
      };
    },
  },
};

/** The chosen view, with each segment's band in `entries`. The last band has no value. */
function currentView() {
  const view = VIEWS[state.view].make();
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
    if (rough === 0 && counts[band]) return "under 1%";
    return rough === 100 && counts[band] < entries.length - unvalued ? "over 99%" : `${rough}%`;
  };
  const keys = bands.map((band, at) =>
    band.label && h("li", {}, swatch(band), band.label, hasShares && h("b", {}, share(at))));
  return [
    h("h2", {}, title),
    h("div", { class: "keys" },
      ticks && h("ol", { class: "ramp" },
        counts.map((_, at) => h("li", {}, swatch(bands[at]), at < ticks.length && h("span", {}, ticks[at])))),
      h("ul", {}, keys, unvalued > 0 &&
        h("li", { class: "unvalued" }, swatch(UNVALUED), "No homes"))),
    note && h("p", {}, note),
  ];
}
