// The report's map: streets in metres on a canvas, with no tiles and no library.

class StreetMap {
  constructor(canvas, streets, onPick) {
    Object.assign(this, { canvas, streets, onPick, picked: null });
    this.extent = extentOf(streets.lines);
    this.fit(this.extent);
    this.listen();
  }

  // One path for each kind of stroke, the quiet ones first.
  show(theme) {
    const strokes = new Map();
    for (const line of this.streets.lines) {
      const stroke = strokeOf(this.streets, theme, line.row);
      const key = stroke.colour + stroke.width;
      if (!strokes.has(key)) strokes.set(key, { ...stroke, path: new Path2D() });
      this.trace(strokes.get(key).path, line);
    }
    this.strokes = [...strokes.values()].sort((a, b) => b.quiet - a.quiet || a.width - b.width);
    this.redraw();
  }

  // Canvas paths have single precision, so they are measured from the map's corner.
  trace(path, { points }) {
    const { west, south } = this.extent;
    points.forEach(([x, y], at) => path[at ? "lineTo" : "moveTo"](x - west, y - south));
  }

  fit({ west, south, east, north }) {
    const { clientWidth, clientHeight } = this.canvas;
    const span = (metres) => Math.max(metres, 600) * 1.08;
    this.centre = [(west + east) / 2, (south + north) / 2];
    this.scale = Math.min(clientWidth / span(east - west), clientHeight / span(north - south));
    this.redraw();
  }

  zoom(factor, [x, y] = this.centre) {
    const scale = Math.min(8, Math.max(1e-4, this.scale * factor));
    const kept = this.scale / scale;
    this.centre = [x + (this.centre[0] - x) * kept, y + (this.centre[1] - y) * kept];
    this.scale = scale;
    this.redraw();
  }

  pick(row) {
    this.picked = new Path2D();
    for (const line of this.streets.lines) if (line.row === row) this.trace(this.picked, line);
    this.onPick(row);
    this.redraw();
  }

  pointOf({ offsetX, offsetY }) {
    return [
      this.centre[0] + (offsetX - this.canvas.clientWidth / 2) / this.scale,
      this.centre[1] - (offsetY - this.canvas.clientHeight / 2) / this.scale,
    ];
  }

  listen() {
    const { canvas } = this;
    let [held, dragged] = [null, 0];
    canvas.onpointerdown = (event) => {
      [held, dragged] = [this.pointOf(event), 0];
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointermove = (event) => {
      if (!held) return;
      const moved = this.pointOf(event).map((now, axis) => held[axis] - now);
      this.centre = this.centre.map((old, axis) => old + moved[axis]);
      dragged += Math.hypot(...moved) * this.scale;
      this.redraw();
    };
    canvas.onpointerup = (event) => {
      held = null;
      if (dragged < 5) this.pick(nearestRow(this.streets.lines, this.pointOf(event), 14 / this.scale));
    };
    canvas.onpointercancel = () => (held = null);
    canvas.ondblclick = (event) => this.zoom(2, this.pointOf(event));
    // A plain turn of the wheel keeps scrolling the page.
    canvas.onwheel = (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      this.zoom(Math.exp(-Math.max(-40, Math.min(40, event.deltaY)) / 100), this.pointOf(event));
    };
    new ResizeObserver(() => this.redraw()).observe(canvas);
  }

  redraw() {
    this.frame ??= requestAnimationFrame(() => {
      this.frame = null;
      this.draw();
    });
  }

  draw() {
    const { canvas, scale, centre, extent } = this;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight];
    const density = Math.max(2, devicePixelRatio);
    [canvas.width, canvas.height] = [width * density, height * density];
    const pen = canvas.getContext("2d");
    pen.scale(density, density);
    pen.save();
    pen.translate(width / 2, height / 2);
    pen.scale(scale, -scale);
    pen.translate(extent.west - centre[0], extent.south - centre[1]);
    pen.lineCap = pen.lineJoin = "round";
    const pixels = Math.min(4.5, Math.max(1, 18 * scale));
    const stroke = (path, colour, thickness) => {
      Object.assign(pen, { strokeStyle: colour, lineWidth: thickness / scale });
      pen.stroke(path);
    };
    for (const { path, colour, width } of this.strokes ?? []) stroke(path, colour, pixels * width);
    if (this.picked) {
      stroke(this.picked, "#fff", pixels + 11);
      stroke(this.picked, "#009e73", pixels + 5);
    }
    pen.restore();
    drawScaleBar(pen, scale, height);
    canvas.dataset.drawn = "true";
  }
}

function extentOf(lines) {
  let [west, south, east, north] = [Infinity, Infinity, -Infinity, -Infinity];
  for (const { points } of lines) {
    for (const [x, y] of points) {
      [west, east] = [Math.min(west, x), Math.max(east, x)];
      [south, north] = [Math.min(south, y), Math.max(north, y)];
    }
  }
  return { west, south, east, north };
}

function nearestRow(lines, point, reach) {
  let [found, least] = [null, reach];
  for (const { row, points } of lines) {
    for (let at = 1; at < points.length; at++) {
      const distance = distanceToPiece(point, points[at - 1], points[at]);
      if (distance < least) [found, least] = [row, distance];
    }
  }
  return found;
}

function distanceToPiece([x, y], [x0, y0], [x1, y1]) {
  const [dx, dy] = [x1 - x0, y1 - y0];
  const along = Math.min(1, Math.max(0, ((x - x0) * dx + (y - y0) * dy) / (dx * dx + dy * dy || 1)));
  return Math.hypot(x - x0 - along * dx, y - y0 - along * dy);
}

function drawScaleBar(pen, scale, height) {
  const power = 10 ** Math.floor(Math.log10(120 / scale));
  const metres = power * [5, 2, 1].find((step) => step * power * scale <= 120);
  pen.fillStyle = "#ffffffd0";
  pen.fillRect(8, height - 36, Math.max(metres * scale, 44) + 16, 28);
  Object.assign(pen, { fillStyle: "#23212b", font: "12px system-ui, sans-serif" });
  pen.fillRect(16, height - 16, metres * scale, 2);
  pen.fillText(metres < 1000 ? `${metres} m` : `${metres / 1000} km`, 16, height - 21);
}

function offerSearch(input, streets, map) {
  const names = [...new Set(streets.names)].filter(Boolean).sort();
  input.hidden = !names.length;
  const matches = () => names.filter((name) => name.toLowerCase().includes(input.value.toLowerCase()));
  input.oninput = () => input.list.replaceChildren(...matches().slice(0, 20).map((name) => new Option(name)));
  input.onchange = () => {
    const name = names.includes(input.value) ? input.value : matches()[0];
    if (!input.value || !name) return;
    const lines = streets.lines.filter(({ row }) => streets.names[row] === name);
    if (!lines.length) return;
    map.fit(extentOf(lines));
    // The segment nearest to the street's middle, which the card does not cover.
    map.pick(nearestRow(lines, map.centre, Infinity));
  };
}

async function startMap() {
  const part = (id) => document.getElementById(id);
  const streets = await unpackStreets(part("streets").textContent);
  const map = new StreetMap(part("map"), streets, (row) => {
    part("card").replaceChildren(row === null ? "" : cardOf(streets, row));
    part("card").hidden = row === null;
  });
  const tabs = [...part("tabs").querySelectorAll("button")];
  tabs.forEach((tab, chosen) => {
    tab.onclick = () => {
      tabs.forEach((other, at) => other.setAttribute("aria-pressed", at === chosen));
      part("legend").replaceChildren(legendOf(streets, streets.themes[chosen]));
      part("caption").textContent = tab.dataset.caption;
      map.show(streets.themes[chosen]);
    };
  });
  tabs[0].click();
  part("closer").onclick = () => map.zoom(1.8);
  part("further").onclick = () => map.zoom(1 / 1.8);
  part("whole").onclick = () => map.fit(map.extent);
  offerSearch(part("search"), streets, map);
  return map;
}

const streetMap = startMap();
