// What is known of each place. A place is a row: a segment, a whole street, a district or the city.

const WORLD = 2 ** 26;

/** All that a reader can change. The address of the page holds the same. */
const state = { view: "value", home: 0, area: null, budget: null, row: null, number: null, asked: null };

const home = () => (state.area ? typedHome() : data.homes[state.home]);
const cityRow = () => data.segments + data.names.length - 1;
const isSegment = (row) => row < data.segments;
const isDistrict = (row) => row >= data.segments + data.streets;
const rowsBetween = (start, end) => Array.from({ length: end - start }, (_, at) => start + at);
const streetRows = () => rowsBetween(data.segments, data.segments + data.streets);
const districtRows = () => rowsBetween(data.segments + data.streets, cityRow());
const streetOf = (segment) =>
  data.streetOf[segment] < 0 ? null : data.segments + data.streetOf[segment];
const districtOf = (segment) =>
  data.districtOf[segment] < 0 ? null : data.segments + data.streets + data.districtOf[segment];
const idOf = (segment) => data.ids?.[segment] ?? String(segment);

function nameOf(row) {
  const named = isSegment(row) ? streetOf(row) : row;
  return named === null ? say("Unnamed street") : data.names[named - data.segments];
}

function accumulate(steps) {
  for (let at = 1; at < steps.length; at++) steps[at] += steps[at - 1];
  return steps;
}

/** The lines: each has its vertices from `starts[line]` on, a segment that owns it, and a box. */
const lines = once(() => {
  const [x, y, owners] = [data.lines.x, data.lines.y, data.lines.owners].map(accumulate);
  const starts = new Int32Array(owners.length + 1);
  starts.set(accumulate(data.lines.sizes), 1);
  const boxes = new Int32Array(4 * owners.length);
  for (let line = 0; line < owners.length; line++) {
    let [west, north, east, south] = [2 * WORLD, 2 * WORLD, -WORLD, -WORLD];
    for (let at = starts[line]; at < starts[line + 1]; at++) {
      west = Math.min(west, x[at]);
      north = Math.min(north, y[at]);
      east = Math.max(east, x[at]);
      south = Math.max(south, y[at]);
    }
    boxes.set([west, north, east, south], 4 * line);
  }
  return { x, y, owners, starts, boxes };
});

function linesWithin(west, north, east, south) {
  const { boxes } = lines();
  const found = [];
  for (let at = 0; at < boxes.length; at += 4) {
    if (boxes[at] <= east && boxes[at + 2] >= west && boxes[at + 1] <= south && boxes[at + 3] >= north) {
      found.push(at / 4);
    }
  }
  return found;
}

/** The lines of a segment or of a whole street. */
function linesOf(row) {
  const found = [];
  lines().owners.forEach((owner, line) => {
    if ((isSegment(row) ? owner : streetOf(owner)) === row) found.push(line);
  });
  return found;
}

/** From a point to a line, in steps of the world. */
function gapTo(line, px, py) {
  const { x, y, starts } = lines();
  let least = Infinity;
  for (let at = starts[line] + 1; at < starts[line + 1]; at++) {
    const [dx, dy, ex, ey] = [x[at] - x[at - 1], y[at] - y[at - 1], px - x[at - 1], py - y[at - 1]];
    const along = Math.max(0, Math.min(1, (ex * dx + ey * dy) / (dx * dx + dy * dy || 1)));
    least = Math.min(least, Math.hypot(ex - along * dx, ey - along * dy));
  }
  return least;
}

const degrees = (x, y) => [
  (360 * x) / WORLD - 180,
  (Math.atan(Math.sinh(Math.PI * (1 - (2 * y) / WORLD))) * 180) / Math.PI,
];
const metresPerStep = (y) => (40075017 / WORLD) * Math.cos((degrees(0, y)[1] * Math.PI) / 180);

const valueOf = (row) => home().value[row];
const hasValue = (row) => !Number.isNaN(valueOf(row));

/** On a public page, to the largest of 1, 2, 5, 10... within half an error, as in `handover.py`. */
function warranted(price, scale) {
  if (!data.isRounded) return price;
  const most = Math.max(0.5 * price * scale, stepOf(price));
  const power = 10 ** Math.floor(Math.log10(most));
  return roundTo(price, power * (most >= 5 * power ? 5 : most >= 2 * power ? 2 : 1));
}

const boundsOf = (row, bounds, scale) => bounds.map((bound) => warranted(valueOf(row) * Math.exp(bound * scale), scale));
const rangeOf = (row) => boundsOf(row, data.bounds, home().scale[row]);
function singleRangeOf(row) {
  const skew = (data.singleBounds[0] + data.singleBounds[1]) / 2;
  return boundsOf(row, data.singleBounds.map((bound) => bound - home().evened[row] * skew), home().single[row]);
}

/** A budget is for a whole home, wherever its size is known. */
const budgetInUnits = () => state.budget / ((data.perArea && home().area) || 1);

/** 0 if the whole range is under the budget, 2 if it is all above, and 1 between. */
function verdictOf(row) {
  const [lower, upper] = rangeOf(row);
  const budget = budgetInUnits();
  return Number.isNaN(upper) ? NaN : upper <= budget ? 0 : lower < budget ? 1 : 2;
}

/** The price so many quarters ago, over today's. */
function ratioAt(row, quarters) {
  const { years, local, paths, pathOf, ofDistricts } = data.history;
  const which = home().like ?? state.home;
  const localAt = (mark) => local[mark][row] + (ofDistricts?.[which][mark][row - data.segments - data.streets] ?? 0);
  const next = years.findIndex((year) => 4 * year >= quarters);
  const [start, before] = next ? [years[next - 1], localAt(next - 1)] : [0, 0];
  const share = (quarters / 4 - start) / (years[next] - start);
  const departure = before + share * (localAt(next) - before);
  return Math.exp(paths[which][pathOf[row]][quarters] + departure);
}

const yearsKnown = () => data.history.years.at(-1);
const changeOf = (row, years = yearsKnown()) => 1 / ratioAt(row, 4 * years) - 1;

function monthBack(years, style) {
  const [year, month] = data.history.end.split("-").map(Number);
  return monthName(year - years, month - 1, style);
}

const themes = once(() => [...new Set(data.reasons.map((reason) => reason.theme))]);

/** What each theme adds to the city's value, and last, what remains. */
function effectsOf(row) {
  const [value, typical] = [valueOf(row), valueOf(cityRow())];
  // The logarithmic mean turns factors that multiply into sums that add up.
  const slope = (value - typical) / Math.log(value / typical) || typical;
  const effects = themes().map(() => 0);
  for (const { theme, effect } of data.reasons) effects[themes().indexOf(theme)] += slope * effect[row];
  return [...effects, effects.reduce((rest, effect) => rest - effect, value - typical)];
}

/** The same, rounded so that the figures shown add up to the value shown. */
function reasonsOf(row) {
  const [value, typical] = [row, cityRow()].map((each) => rounded(valueOf(each)));
  const step = Math.min(stepOf(value), stepOf(typical));
  const effects = effectsOf(row);
  const parts = themes()
    .map((theme, at) => ({ theme, part: roundTo(effects[at], step) }))
    .filter(({ part }) => part !== 0)
    .sort((one, other) => Math.abs(other.part) - Math.abs(one.part));
  const rest = parts.reduce((left, { part }) => left - part, value - typical);
  return { typical, parts, rest: roundTo(rest, step), value };
}

/** Quantiles of a figure over the segments that have it, between neighbours as in NumPy. */
function quantiles(figureOf, shares) {
  const known = new Float64Array(data.segments)
    .map((_, segment) => figureOf(segment))
    .filter(Number.isFinite)
    .sort();
  return shares.map((share) => {
    const at = share * (known.length - 1);
    return known[Math.floor(at)] + (at % 1) * (known[Math.ceil(at)] - known[Math.floor(at)]);
  });
}

const sales = once(() => {
  [data.sales.x, data.sales.y, data.sales.segment].forEach(accumulate);
  return { ...data.sales, latest: data.sales.month.reduce((a, b) => Math.max(a, b), -1) };
});

/** Sales on a whole street, or near a segment: the nearest, latest, most alike and most usual first. */
function salesFor(row, count = 5, reach = 250) {
  if (!data.sales || isDistrict(row)) return [];
  const { x, y, segment, month, latest, area, type, types, oddness } = sales();
  const [line] = linesOf(row);
  if (line === undefined) return [];
  const first = lines().starts[line];
  const [atX, atY] = [lines().x[first], lines().y[first]];
  const perStep = metresPerStep(atY);
  const limit = (reach + data.metres[row]) / perStep;
  const found = [];
  segment.forEach((owner, sale) => {
    const isOwn = (isSegment(row) ? owner : streetOf(owner)) === row;
    const isFar = Math.abs(x[sale] - atX) > limit || Math.abs(y[sale] - atY) > limit;
    if (!isOwn && (isFar || !isSegment(row))) return;
    const metres = isOwn ? 0 : perStep * gapTo(line, x[sale], y[sale]);
    const size = Math.abs(Math.log(area[sale] / home().area)) || 0;
    const isOther = home().type && types[type[sale]]?.toLowerCase() !== String(home().type).toLowerCase();
    const doubt = metres / 60 + (latest - month[sale]) / 15 + 4 * size + (isOther ? 2 : 0) + (oddness[sale] / 15) ** 2;
    if (metres <= reach) found.push({ sale, metres, doubt });
  });
  return found.sort((one, other) => one.doubt - other.doubt).slice(0, count);
}
