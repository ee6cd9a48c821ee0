// Vector tiles, cut from the lines as the map asks for them. Given as GeoJSON, half a million
// segments would have to be copied and indexed again for each change of colours.

const EXTENT = 4096;
const LAST_ZOOM = 14;
// A tile with more lines than this is drawn on a grid of so many cells a side.
const CROWDED = 50000;
const CELLS = 256;
// Short of the last zoom, a street is named once it is this many pixels long.
const NAMED_PIXELS = 110;

function pushVarint(bytes, value) {
  for (; value > 127; value >>>= 7) bytes.push((value & 127) | 128);
  bytes.push(value);
  return bytes;
}

/** Protocol buffers' two kinds of field: a number, and a run of bytes. */
const numberField = (key, value) => pushVarint([key << 3], value);
const bytesField = (key, bytes) => pushVarint([(key << 3) | 2], bytes.length).concat(bytes);
const textField = (key, text) => bytesField(key, [...new TextEncoder().encode(text)]);

/** A layer of lines, with one feature for each of `features`: pairs of a text and its runs. */
function encodeLayer(name, features) {
  const fields = [numberField(15, 2), textField(1, name), numberField(5, EXTENT), textField(3, "text")];
  features.forEach(([text, runs], number) => {
    const path = [];
    const cursor = [0, 0];
    for (const run of runs) {
      run.forEach((value, at) => {
        if (at === 0) path.push(9); // move to one point
        if (at === 2) pushVarint(path, ((run.length / 2 - 1) << 3) | 2); // draw to the rest
        const step = value - cursor[at & 1];
        pushVarint(path, (step << 1) ^ (step >> 31));
        cursor[at & 1] = value;
      });
    }
    const feature = bytesField(2, pushVarint([0], number)).concat(numberField(3, 2), bytesField(4, path));
    fields.push(bytesField(2, feature), bytesField(4, textField(1, text)));
  });
  return bytesField(3, fields.flat());
}

/** Join runs that meet end to end, so that a name can run along several segments. */
function joined(runs) {
  const key = (run, at) => `${run.at(at)},${run.at(at + 1)}`;
  const reversed = (run) => run.map((_, at) => run[run.length - 2 - at + 2 * (at & 1)]);
  const open = new Map();
  const chains = new Set();
  for (let run of runs) {
    for (let turn = 0; turn < 2; turn++) {
      run = reversed(run);
      const other = open.get(key(run, -2));
      if (!chains.delete(other)) continue;
      run = run.concat((key(other, 0) === key(run, -2) ? other : reversed(other)).slice(2));
      open.delete(key(other, 0));
      open.delete(key(other, -2));
    }
    chains.add(run);
    open.set(key(run, 0), run).set(key(run, -2), run);
  }
  return [...chains];
}

function streetTile(zoom, column, row, { bands, entries, isThin }) {
  const { x, y, owners, starts } = lines();
  const size = WORLD / 2 ** zoom;
  const [left, top, margin] = [column * size, row * size, size / 32];
  const [west, north, east, south] = [left - margin, top - margin, left + size + margin, top + size + margin];
  const found = linesWithin(west, north, east, south);
  const isCrowded = found.length > CROWDED && zoom < LAST_ZOOM;
  const grid = isCrowded ? Math.round(EXTENT / CELLS) : 1;
  const snap = (offset) => grid * Math.round((offset * EXTENT) / size / grid);

  /** The parts of a line that touch the tile, each as x, y, x, y... */
  function runsOf(line) {
    const runs = [];
    let run = null;
    for (let to = starts[line] + 1, from = to - 1; to < starts[line + 1]; from = to++) {
      if (Math.max(x[from], x[to]) < west || Math.min(x[from], x[to]) > east ||
          Math.max(y[from], y[to]) < north || Math.min(y[from], y[to]) > south) {
        run = null;
        continue;
      }
      run ??= [snap(x[from] - left), snap(y[from] - top)];
      const [nextX, nextY] = [snap(x[to] - left), snap(y[to] - top)];
      if (nextX === run.at(-2) && nextY === run.at(-1)) continue;
      if (run.push(nextX, nextY) === 4) runs.push(run);
    }
    return runs;
  }

  const pens = [...bands, ...bands.map(({ colour }) => ({ colour, weight: UNVALUED.weight }))];
  const byPen = pens.map(() => []);
  const byStreet = new Map();
  const taken = new Set();
  const shortestNamed = zoom < LAST_ZOOM ? (NAMED_PIXELS * size * metresPerStep(top)) / 512 : 0;
  for (const line of found) {
    const street = streetOf(owners[line]);
    const pen = entries[owners[line]] + (isThin?.(owners[line]) ? bands.length : 0);
    const isNamed = !isCrowded && street !== null && data.metres[street] >= shortestNamed;
    if (isNamed && !byStreet.has(street)) byStreet.set(street, []);
    for (const run of runsOf(line)) {
      // On the grid, the first line from a cell stands for all the others from it.
      const cell = run[0] * 8 * EXTENT + run[1];
      if (isCrowded && taken.size === taken.add(cell).size) continue;
      byPen[pen].push(run);
      if (isNamed) byStreet.get(street).push(run);
    }
  }

  const drawn = pens.map(({ colour, weight }, pen) => ({ weight, text: `${colour} ${weight}`, runs: byPen[pen] }))
    .filter(({ runs }) => runs.length)
    .sort((one, other) => one.weight - other.weight)
    .map(({ text, runs }) => [text, runs]);
  const named = [...byStreet]
    .filter(([, runs]) => runs.length)
    .sort(([one], [other]) => data.metres[other] - data.metres[one])
    .map(([street, runs]) => [baseName(street), joined(runs)]);
  return new Uint8Array(encodeLayer("streets", drawn).concat(encodeLayer("names", named))).buffer;
}
