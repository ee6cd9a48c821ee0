// What the report and the notebook map share. Data reaches the page as text nodes only.

async function unpackStreets(packed) {
  const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const streets = await new Response(stream).json();
  let [x, y, row, at] = [0, 0, 0, 0];
  streets.lines = streets.sizes.map((size, part) => {
    row += streets.ownerSteps[part];
    const points = Array.from({ length: size }, () => {
      x += streets.steps[at++];
      y += streets.steps[at++];
      return [x * streets.unit, y * streets.unit];
    });
    return { row, points };
  });
  return streets;
}

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children.filter(Boolean));
  return made;
}

function styled(made, style) {
  Object.assign(made.style, style);
  return made;
}

function strokeOf(streets, theme, row) {
  const entry = theme.entries[row];
  const sureness = theme.name === "value" && streets.sureness;
  const width = sureness ? sureness.widths[sureness.entries[row]] : 1;
  const quiet = theme.quiet[entry];
  return { colour: theme.colours[entry], width: (!quiet && width) || streets.quietWidth, quiet };
}

function legendOf(streets, theme) {
  const key = (label, background, height) =>
    element("li", "", styled(element("i", ""), { background, height: `${height}px` }), label);
  const used = new Set(theme.entries);
  const keys = theme.labels.map(
    (label, entry) => used.has(entry) && key(label, theme.colours[entry], theme.quiet[entry] ? 2 : 6),
  );
  const legend = element("div", "legend", element("h3", "", theme.title), element("ul", "", ...keys));
  if (theme.name === "value" && streets.sureness) {
    const { labels, widths } = streets.sureness;
    const lines = labels.slice(0, -1).map((label, at) => key(label, "#23212b", 3.4 * widths[at]));
    const title = `Thinner is less sure (width of the ${streets.rangeName})`;
    legend.append(element("h4", "", title), element("ul", "", ...lines));
  }
  return legend;
}

function cardOf(streets, row) {
  const segment = `Segment ${streets.ids[row]}`;
  return element(
    "div",
    "street",
    element("h3", "", streets.names[row] || segment),
    streets.names[row] && element("p", "note", segment),
    ...valueOf(streets, row),
    ...distributionOf(streets, row),
    ...driversOf(streets, row),
  );
}

function valueOf(streets, row) {
  const inMoney = streets.value_money?.[row] != null;
  const [value, lower, upper] = ["value", "lower", "upper"].map((name) =>
    streets[inMoney ? `${name}_money` : name]?.[row]?.toLocaleString("en"),
  );
  const estimate = value ?? streets.predicted?.[row];
  if (estimate == null) return [];
  return [
    element("p", "figure", inMoney ? estimate : `Class ${estimate}`),
    element("p", "note", `${streets.target} ${inMoney ? streets.market : "price class"}`),
    lower && element("p", "", `${streets.rangeName}: ${lower} to ${upper}`),
    streets.unfamiliar?.[row] &&
      element("p", "caution", "Unlike the streets that the model learned from: trust it less."),
  ];
}

function distributionOf(streets, row) {
  if (!streets.pi) return [];
  const { classes } = streets;
  const sales = streets.sales[row];
  const heading = element("h4", "", "What the sales allow");
  if (!sales) {
    const few = `Fewer than ${streets.fewestSales} sales here, too few to show.`;
    const none = "No sale on this segment or those that touch it.";
    return [heading, element("p", "note", sales === 0 ? none : few)];
  }
  const bars = streets.pi
    .slice(row * classes, (row + 1) * classes)
    .map((percent) => styled(element("i", ""), { height: `${percent}%` }));
  const place = (value) => `${(100 * (value - 0.5)) / classes}%`;
  const range =
    streets.lower &&
    element(
      "div",
      "range",
      styled(element("i", ""), {
        left: place(streets.lower[row]),
        right: place(classes + 1 - streets.upper[row]),
      }),
      styled(element("b", ""), { left: place(streets.value[row]) }),
    );
  const ends = ["1 cheapest", "price class", `dearest ${classes}`];
  return [
    heading,
    element("div", "bars", ...bars),
    range,
    element("div", "axis", ...ends.map((text) => element("span", "", text))),
    element(
      "p",
      "note",
      `Sales here and next door: ${sales}. The taller a bar, the better that class fits them.`,
      range && " The line is the value and its range.",
    ),
  ];
}

function driversOf(streets, row) {
  const effects = streets.effects?.[row].filter(Boolean) ?? [];
  if (!effects.length) return [];
  const largest = Math.max(1, Math.abs(effects[0]));
  const rows = effects.map((effect, rank) =>
    element(
      "li",
      effect > 0 ? "dearer" : "cheaper",
      element("span", "", streets.metrics[streets.drivers[row][rank]]),
      styled(element("i", ""), { width: `${(36 * Math.abs(effect)) / largest}px` }),
      element("b", "", (effect > 0 ? "+" : "\u2212") + Math.abs(effect).toFixed(1)),
    ),
  );
  return [element("h4", "", "What moves the prediction, in classes"), element("ul", "effects", ...rows)];
}
