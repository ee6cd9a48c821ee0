// The map. MapLibre draws it and handles the gestures; with no font server, it uses the browser's.

const INK = "#1f1d27";
const GROUND = "#f5f3ee";
const BORDER = "#625e6b";
const PICKED = "#5ff2ff"; // in no ramp
const FONT = ["Regular"];
const PICKED_PIXELS = 12;
const WATER = "#b7d5e6";
const MAIN_STREETS = 40;

const collection = (features) => ({ type: "FeatureCollection", features });
const feature = (type, coordinates, properties = {}) =>
  ({ type: "Feature", properties, geometry: { type, coordinates } });

function lineWidth(factor, added = 0) {
  const widths = [[8, 1.6], [10.5, 1.3], [12, 1.6], [13, 2.5], [15, 5], [18, 15]];
  const stops = widths.flatMap(([zoom, width]) => [zoom, ["+", added, ["*", width, factor]]]);
  return ["interpolate", ["exponential", 1.3], ["zoom"], ...stops];
}

function mapStyle() {
  const geojson = (shapes) => ({ type: "geojson", data: shapes ?? collection([]) });
  const kind = (...kinds) => ["in", ["get", "kind"], ["literal", kinds]];
  const isArea = ["==", ["geometry-type"], "Polygon"];
  const round = { "line-cap": "round", "line-join": "round" };
  const halo = { "text-halo-color": GROUND, "text-halo-width": 2.2, "text-color": INK };
  const weight = ["to-number", ["slice", ["get", "text"], 8]];
  const layer = (id, type, source, paint, more) => ({ id, type, source, paint, ...more });
  return {
    version: 8,
    glyphs: "none://{fontstack}/{range}",
    sources: {
      ...(data.tiles && { base: { type: "raster", tiles: [data.tiles], tileSize: 256, maxzoom: 19 } }),
      landscape: geojson(data.landscape),
      districts: geojson(data.districts?.outlines),
      middles: geojson(data.districts?.middles),
      main: geojson(mainStreets()),
      streets: { type: "vector", tiles: ["streets://{z}/{x}/{y}"], maxzoom: LAST_ZOOM },
      picked: geojson(),
      ring: geojson(),
      sales: geojson(),
    },
    layers: [
      { id: "ground", type: "background", paint: { "background-color": GROUND } },
      data.tiles && layer("base", "raster", "base", { "raster-opacity": 0.55, "raster-saturation": -0.7 }),
      layer("sea", "fill", "landscape", { "fill-color": WATER }, { filter: kind("sea") }),
      layer("green", "fill", "landscape", { "fill-color": "#d5e4c8" }, { filter: ["all", isArea, kind("green")] }),
      layer("water", "fill", "landscape", { "fill-color": WATER }, { filter: ["all", isArea, kind("water", "coast")] }),
      layer("rivers", "line", "landscape",
        { "line-color": WATER, "line-width": ["interpolate", ["exponential", 1.8], ["zoom"], 8, 1, 12, 5, 18, 110] },
        { filter: ["all", ["!", isArea], kind("water", ...(data.landscape.features.at(-1)?.properties.kind === "sea" ? [] : ["coast"]))], layout: round }),
      layer("railways", "line", "landscape", { "line-color": "#c4c0b8", "line-dasharray": [4, 3] },
        { filter: kind("railway"), minzoom: 12 }),
      layer("near-borders", "line", "districts", { "line-color": BORDER, "line-width": 1.2, "line-dasharray": [4, 3] }, { minzoom: 12.5 }),
      layer("picked-edge", "line", "picked", { "line-color": INK, "line-width": lineWidth(1, 11) }, { layout: round, filter: ["!", isArea] }),
      layer("picked", "line", "picked", { "line-color": PICKED, "line-width": lineWidth(1, 9) }, { layout: round, filter: ["!", isArea] }),
      layer("streets", "line", "streets",
        { "line-color": ["to-color", ["slice", ["get", "text"], 0, 7]], "line-width": lineWidth(weight) },
        { "source-layer": "streets", layout: { "line-cap": ["step", ["zoom"], "butt", 12, "round"], "line-join": ["step", ["zoom"], "bevel", 12, "round"] } }),
      // Borders often follow streets, so they lie on top only while single streets cannot be read.
      layer("border-gaps", "line", "districts", { "line-color": "#fff", "line-width": 2.6, "line-opacity": 0.8 }, { maxzoom: 12.5 }),
      layer("borders", "line", "districts", { "line-color": BORDER, "line-width": 0.8 }, { maxzoom: 12.5 }),
      layer("picked-area-edge", "line", "picked", { "line-color": INK, "line-width": 6 }, { layout: round, filter: isArea }),
      layer("picked-area", "line", "picked", { "line-color": PICKED, "line-width": 4 }, { layout: round, filter: isArea }),
      layer("names", "symbol", "streets", halo, {
        "source-layer": "names",
        minzoom: 13,
        layout: {
          "symbol-placement": "line", "symbol-spacing": 420, "text-field": ["get", "text"], "text-font": FONT,
          "text-size": ["interpolate", ["linear"], ["zoom"], 12, 10.5, 17, 13.5], "text-max-angle": 30,
          "text-offset": ["interpolate", ["linear"], ["zoom"], 12, ["literal", [0, -0.65]], 18, ["literal", [0, -1.25]]],
          "text-padding": ["interpolate", ["linear"], ["zoom"], 12, 10, 15, 3],
        },
      }),
      layer("main-names", "symbol", "main", halo, {
        maxzoom: 13,
        layout: {
          "text-field": ["get", "name"], "text-font": data.districts ? FONT : ["Bold"], "text-size": 11, "text-max-width": 8,
          "text-padding": 8, "symbol-sort-key": ["get", "rank"],
        },
      }),
      layer("district-names", "symbol", "middles", { ...halo, "text-halo-width": 3 }, {
        maxzoom: 15,
        layout: { "text-field": ["get", "name"], "text-font": ["Bold"], "text-size": 13, "text-letter-spacing": 0.04, "text-max-width": 7 },
      }),
      // From afar a stretch is a speck, so a ring shows where it is.
      ...[[INK, 6, 14], [PICKED, 3, 15.5]].map(([colour, width, radius]) => layer(`ring-${width}`, "circle", "ring",
        { "circle-opacity": 0, "circle-radius": radius, "circle-stroke-color": colour, "circle-stroke-width": width }, { maxzoom: 14 })),
      layer("sales", "circle", "sales", { "circle-color": INK, "circle-radius": 8.5, "circle-stroke-color": "#fff", "circle-stroke-width": 1.5 }, { minzoom: 13.5 }),
      layer("sale-numbers", "symbol", "sales", { "text-color": "#fff" }, {
        minzoom: 13.5,
        layout: { "text-field": ["get", "number"], "text-font": FONT, "text-size": 11, "text-padding": 0 },
      }),
    ].filter(Boolean),
  };
}

function shapeOf(row) {
  if (isDistrict(row)) return data.districts.outlines.features[row - data.segments - data.streets];
  const { x, y, starts } = lines();
  const path = (line) => rowsBetween(starts[line], starts[line + 1]).map((at) => degrees(x[at], y[at]));
  return feature("MultiLineString", linesOf(row).map(path));
}

function wholeBounds() {
  const [west, east, north, south] = [lines().x, lines().y].flatMap((axis) =>
    [Math.min, Math.max].map((most) => axis.reduce((one, other) => most(one, other))));
  return [degrees(west, south), degrees(east, north)];
}

/** From afar no name fits along its street, so the streets with most sales are named at their middle. */
function mainStreets() {
  const { x, y, starts } = lines();
  const size = (row) => Math.max(data.counts[row], 1) * data.metres[row];
  const rows = streetRows().filter(hasValue).sort((one, other) => size(other) - size(one)).slice(0, MAIN_STREETS);
  return collection(rows.flatMap((row, rank) => {
    const points = linesOf(row).map((line) => (starts[line] + starts[line + 1] - 1) >> 1);
    const [midX, midY] = [x, y].map((axis) => points.reduce((sum, at) => sum + axis[at], 0) / points.length);
    const [at] = points.sort((one, other) => Math.hypot(x[one] - midX, y[one] - midY) - Math.hypot(x[other] - midX, y[other] - midY));
    return at === undefined ? [] : feature("Point", degrees(x[at], y[at]), { name: baseName(row), rank });
  }));
}

/** Where nearly all the sales lie, with a margin. The outskirts would leave the town a speck. */
function townBounds() {
  const { boxes, owners } = lines();
  const sold = rowsBetween(0, owners.length).filter((line) => data.counts[owners[line]] > 0);
  if (sold.length < 100) return wholeBounds();
  const [[west, east], [north, south]] = [0, 1].map((axis) => {
    const sorted = Int32Array.from(sold, (line) => boxes[4 * line + axis]).sort();
    const [low, high] = [0.01, 0.99].map((share) => sorted[Math.floor(share * sorted.length)]);
    return [low - 0.08 * (high - low), high + 0.08 * (high - low)];
  });
  return [degrees(west, south), degrees(east, north)];
}

async function loadLibrary() {
  await import(URL.createObjectURL(new Blob([await inflate("library")], { type: "text/javascript" })));
  return maplibregl;
}

/** Make the map, and return what the page does with it. `pick` is given a segment, or null. */
async function openMap({ view, camera, pick, moved }) {
  const library = await loadLibrary();
  library.addProtocol("streets", async ({ url }) => {
    const [zoom, column, row] = url.match(/\d+/g).map(Number);
    return { data: streetTile(zoom, column, row, view) };
  });
  const [whole, town, framing] = [wholeBounds(), townBounds(), { padding: 16, maxZoom: 17 }];
  const map = new library.Map({
    container: "map",
    style: mapStyle(),
    ...(camera ?? { bounds: town, fitBoundsOptions: framing }),
    maxZoom: 18.5,
    maxPitch: 0,
    fadeDuration: 0,
    dragRotate: false,
    renderWorldCopies: false,
    attributionControl: false,
    localIdeographFontFamily: getComputedStyle(document.body).fontFamily,
    // A wheel scrolls the page, as it does everywhere else, but one finger moves the map.
    cooperativeGestures: !matchMedia("(pointer: coarse)").matches,
    locale: {
      "Map.Title": say("Map. Arrow keys move it, plus and minus zoom, and Enter picks the street in the middle."),
      "NavigationControl.ZoomIn": say("Zoom in"),
      "NavigationControl.ZoomOut": say("Zoom out"),
      "CooperativeGesturesHandler.WindowsHelpText": say("To zoom, hold {key} and scroll", { key: "Ctrl" }),
      "CooperativeGesturesHandler.MacHelpText": say("To zoom, hold {key} and scroll", { key: "⌘" }),
      "CooperativeGesturesHandler.MobileHelpText": say("To move the map, use two fingers"),
    },
  });
  // MapLibre draws only East Asian letters itself, and would ask a server for the others.
  map.style.glyphManager._doesCharSupportLocalGlyph = () => true;
  map.touchZoomRotate.disableRotation();
  map.keyboard.disableRotation();
  const showAll = () => map.fitBounds(whole, framing);
  const all = h("div", { class: "maplibregl-ctrl maplibregl-ctrl-group" },
    h("button", { type: "button", class: "all", "aria-label": say("Show the whole map"), click: showAll }, say("All")));
  map.addControl(new library.NavigationControl({ showCompass: false }));
  map.addControl({ onAdd: () => all }, "top-right");
  map.addControl(new library.ScaleControl());

  function segmentAt(place) {
    const { x, y } = library.MercatorCoordinate.fromLngLat(place);
    const [px, py, reach] = [x * WORLD, y * WORLD, (PICKED_PIXELS * WORLD) / 512 / 2 ** map.getZoom()];
    const gaps = linesWithin(px - reach, py - reach, px + reach, py + reach).map((line) => [gapTo(line, px, py), line]);
    const [, nearest] = gaps.reduce((one, other) => (other[0] < one[0] ? other : one), [reach]);
    return lines().owners[nearest] ?? null;
  }

  function hover(event) {
    const segment = event && !map.isMoving() ? segmentAt(event.lngLat) : null;
    map.getCanvas().style.cursor = segment === null ? "" : "pointer";
    $("tip").hidden = segment === null;
    if (segment === null) return;
    fill($("tip"), nameOf(segment), hasValue(segment) && h("b", {}, view.tip(segment)));
    const left = Math.min(event.point.x + 12, $("map").clientWidth - $("tip").offsetWidth - 4);
    $("tip").style.translate = `${left}px ${Math.max(4, event.point.y - 40)}px`;
  }

  map.on("click", (event) => {
    const [dot] = map.queryRenderedFeatures(event.point, { layers: ["sales"] });
    if (dot) touchSale(+dot.properties.number);
    else pick(segmentAt(event.lngLat));
  });
  if (matchMedia("(hover: hover)").matches) map.on("mousemove", hover);
  for (const name of ["mouseout", "movestart"]) map.on(name, () => hover(null));
  map.getCanvas().addEventListener("keydown", ({ key }) => key === "Enter" && pick(segmentAt(map.getCenter())));
  map.on("moveend", () => moved({ center: map.getCenter().toArray(), zoom: map.getZoom() }));
  const busy = (isBusy) => $("map").setAttribute("aria-busy", isBusy);
  map.on("movestart", () => busy(true));
  map.on("idle", () => busy(false));
  addEventListener("beforeprint", () => copyForPrint(map));
  // "load" would also wait for the base map's tiles, which may never come.
  map.on("error", ({ sourceId, error }) => (sourceId === "base" ? map.triggerRepaint() : console.error(error)));
  await map.once("style.load");

  let edition = 0;
  return {
    colour(next) {
      if (next === view) return;
      view = next;
      busy(true);
      map.getSource("streets").setTiles([`streets://{z}/{x}/{y}/${++edition}`]);
    },
    mark(row, listed) {
      const dot = ({ sale }, at) => feature("Point", degrees(sales().x[sale], sales().y[sale]), { number: `${at + 1}` });
      busy(true);
      map.getSource("picked").setData(collection(row === null ? [] : [shapeOf(row)]));
      const isSmall = row !== null && !isDistrict(row) && data.metres[row] < 600;
      const points = isSmall ? shapeOf(row).geometry.coordinates.flat() : [];
      const middle = [0, 1].map((axis) => points.reduce((sum, point) => sum + point[axis], 0) / points.length);
      map.getSource("ring").setData(collection(points.length ? [feature("Point", middle)] : []));
      map.getSource("sales").setData(collection(listed.map(dot)));
    },
    show(row, animate) {
      const { geometry } = shapeOf(row);
      const numbers = (geometry.geometries ?? [geometry]).flatMap((part) => part.coordinates.flat(3));
      const bounds = new library.LngLatBounds();
      for (let at = 0; at < numbers.length; at += 2) bounds.extend(numbers.slice(at, at + 2));
      if (!bounds.isEmpty()) map.fitBounds(bounds, { padding: 48, maxZoom: 16, animate, duration: 700 });
    },
    jump: (to) => map.jumpTo(to),
    showTown: () => map.fitBounds(town, { ...framing, animate: false }),
  };
}

/** Paper has another width and will not wait for a new drawing, so it gets the one on screen. */
function copyForPrint(map) {
  map.redraw();
  const [shown, copy] = [map.getCanvas(), $("printed")];
  Object.assign(copy, { width: shown.width, height: shown.height });
  const pen = copy.getContext("2d");
  pen.drawImage(shown, 0, 0);
  pen.scale(shown.width / shown.clientWidth, shown.width / shown.clientWidth);
  const bar = document.querySelector(".maplibregl-ctrl-scale");
  const [length, base] = [parseFloat(bar.style.width), shown.clientHeight - 14];
  pen.fillStyle = "#fff";
  pen.fillRect(8, base - 22, length + 12, 30);
  Object.assign(pen, { fillStyle: INK, font: "14px sans-serif" });
  pen.fillRect(14, base, length, 2);
  pen.fillText(bar.textContent, 14, base - 6);
}
