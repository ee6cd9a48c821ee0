// Small charts, as SVG.

const linear = (from, to, start, end) => (value) => start + ((value - from) / (to - from || 1)) * (end - start);
const pathThrough = (points) => `M${points.map((point) => point.map((value) => value.toFixed(1))).join("L")}`;
const chart = (width, height, label, ...marks) =>
  svg("svg", { class: "chart", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label }, marks);
const caption = (x, y, anchor, text, kind = "") => svg("text", { x, y, "text-anchor": anchor, class: kind }, text);

/** How possible each price is, with the range shaded and the budget marked. */
function distributionChart(row) {
  const [width, top, base] = [320, 16, 66];
  const [value, [lower, upper]] = [valueOf(row), rangeOf(row)];
  const prices = data.shape.errors.map((error) => value * Math.exp(error * home().scale[row]));
  const reach = 0.4 * (upper - lower);
  const [x, y] = [linear(lower - reach, upper + reach, 0, width), linear(0, 1, base, top)];
  const curve = prices.map((price, at) => [x(price), y(data.shape.degrees[at])]);
  const inside = curve.filter(([at]) => at > x(lower) && at < x(upper));
  const edge = y(1 - data.level);
  const budget = state.budget ? x(budgetInUnits()) : NaN;
  return chart(width, 84, say("Most possibly {price}, and less so the further from it", { price: figure(value) }),
    svg("path", { class: "area", d: pathThrough([[x(lower), base], [x(lower), edge], ...inside, [x(upper), edge], [x(upper), base]]) }),
    svg("path", { class: "line", d: pathThrough(curve) }),
    svg("path", { class: "axis", d: `M0,${base}H${width}M${x(value)},${top}V${base + 4}${[lower, upper].map((end) => `M${x(end)},${edge}V${base + 4}`).join("")}` }),
    [lower, value, upper].map((price) => caption(x(price), base + 15, "middle", brief(price), price === value ? "strong" : "")),
    budget > 0 && budget < width && [
      svg("path", { class: "budget", d: `M${budget},12V${base}` }),
      caption(Math.max(22, Math.min(width - 22, budget)), 9, "middle", say("Budget")),
    ]);
}

/** A driver's effect on the price, with its range. The grid lines are at round effects. */
function curveChart({ label, effect, low, high, ticks }) {
  const [width, height, left, base] = [400, 130, 46, 108];
  const [least, most] = [Math.min(0, ...low), Math.max(0, ...high)];
  const [x, y] = [linear(0, effect.length - 1, left, width - 4), linear(least, most, base, 8)];
  const step = [1, 2, 5, 10, 20, 50, 100].find((each) => each >= (most - least) / 4) ?? most;
  const levels = rowsBetween(Math.ceil(least / step), Math.floor(most / step) + 1).map((each) => each * step);
  const points = (values) => values.map((value, at) => [x(at), y(value)]);
  const last = ticks.length - 1;
  return chart(width, height, say("{label}: its effect on the price, from its lowest values to its highest", { label }),
    svg("path", { class: "area", d: pathThrough([...points(low), ...points(high).reverse()]) }),
    levels.map((each) => [
      svg("path", { class: each ? "grid" : "axis", d: `M${left},${y(each)}H${width - 4}` }),
      caption(left - 5, y(each) + 4, "end", signedPercent(each / 100, 0), "effect"),
    ]),
    svg("path", { class: "line", d: pathThrough(points(effect)) }),
    ticks.map((text, at) => caption(x((at / last) * (effect.length - 1)), height - 5, at === last ? "end" : at ? "middle" : "start", text)));
}

/** A place's price through time. Beside it runs the city's, scaled to start at the same price. */
function historyChart(row, width, height) {
  const last = 4 * yearsKnown();
  const quarters = rowsBetween(0, last + 1);
  const own = quarters.map((back) => valueOf(row) * ratioAt(row, back));
  const city = quarters.map((back) => (own[last] * ratioAt(cityRow(), back)) / ratioAt(cityRow(), last));
  const [least, most] = [Math.min(...own, ...city), Math.max(...own, ...city)];
  const slack = Math.max(0, 0.1 * most - (most - least)) / 2;
  const [x, y] = [linear(last, 0, 50, width - 50), linear(least - slack, most + slack, height - 28, 8)];
  const line = (prices, kind) => svg("path", { class: kind, d: pathThrough(prices.map((price, back) => [x(back), y(price)])) });
  const every = Math.ceil((yearsKnown() * 70) / (width - 100));
  const years = rowsBetween(0, yearsKnown() + 1).filter((back) => back % every === 0);
  const ends = { start: figure(own[last]), month: monthBack(yearsKnown()), end: figure(own[0]) };
  return chart(width, height, say("From {start} in {month} to {end}", ends),
    years.map((back) => [
      svg("path", { class: "grid", d: `M${x(4 * back)},0V${height - 18}` }),
      caption(x(4 * back), height - 4, "middle", monthBack(back, "short")),
    ]),
    row !== cityRow() && line(city, "other"),
    line(own, "line"),
    [0, last].map((back) => [
      svg("circle", { class: "bar", cx: x(back), cy: y(own[back]), r: 3 }),
      caption(x(back) + (back ? -7 : 7), y(own[back]) + 4, back ? "end" : "start", brief(own[back]), "strong"),
    ]));
}
