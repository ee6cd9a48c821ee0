// Starting the page, and keeping its parts and its address in step with the reader's choices.

const IS_REPORT = document.body.classList.contains("report");
const ARRAYS = {
  uint8: Uint8Array, int32: Int32Array, uint32: Uint32Array, float32: Float32Array, float64: Float64Array,
};

let map = null;
let view = null;
let camera = null;

async function inflate(id) {
  const text = atob($(id).textContent);
  const bytes = new Uint8Array(text.length).map((_, at) => text.charCodeAt(at));
  $(id).remove();
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

/** The reverse of `pack` in `packing.py`. */
function unpack(bytes) {
  const end = bytes.indexOf(10);
  return JSON.parse(new TextDecoder().decode(bytes.subarray(0, end)), (_, value) => {
    if (!value?.dtype) return value;
    const array = new ARRAYS[value.dtype](value.length);
    const [whole, size] = [new Uint8Array(array.buffer), array.BYTES_PER_ELEMENT];
    for (let byte = 0, from = end + 1 + value.start; byte < size; byte++) {
      for (let to = byte; to < whole.length; to += size) whole[to] = bytes[from++];
    }
    return array;
  });
}

/** Take on some choices, and redraw what they bear on. Back undoes those that are new. */
function update(choices, isNew = true) {
  if ("row" in choices) choices = { number: null, asked: null, ...choices };
  const changed = new Set(Object.keys(choices).filter((key) => !view || choices[key] !== state[key]));
  Object.assign(state, choices);
  if (changed.has("area")) changed.add("home");
  if (changed.has("home")) {
    const typed = state.area && h("option", { value: "typed" }, capital(home().words));
    fill($("home"), listedHomes().map(({ words }, at) => h("option", { value: at }, capital(words))), typed);
    $("home").value = typed ? "typed" : state.home;
    $("area").closest(".control").hidden = !ladder();
    $("area").placeholder = measured(data.homes[state.home].area ?? 0, 4);
    for (const [id, content] of Object.entries(CITY_PARTS)) {
      if ($(id)) fill($(id), content());
    }
  }
  if (changed.has("home") || changed.has("view") || (changed.has("budget") && state.view === "budget")) {
    view = currentView();
    fill($("legend"), legend(view));
    for (const tab of $("views").children) tab.setAttribute("aria-pressed", tab.value === state.view);
    map?.colour(view);
  }
  if (changed.size) showPicked();
  if (changed.has("row")) $("card").scrollTop = 0;
  writeAddress(isNew && changed.size > 0);
}

function showPicked() {
  const { row } = state;
  const listed = row !== null && hasValue(row) ? salesFor(row) : [];
  fill($("card"), row === null ? overview() : card(row, listed)).classList.toggle("open", row !== null);
  fill($("said"), row !== null && say("{label}: {figure}", { label: nameOf(row), figure: hasValue(row) ? priceText(row) : say("No homes") }));
  if (row !== null) fill($("not-found"));
  map?.mark(row, listed);
}

/** Pick a place by its name, which also brings the map to it. */
function visit(row, search = null) {
  if (!search) $("search").value = "";
  update({ row, ...search });
  map?.show(row, true);
  $("card").querySelector("h2").focus({ preventScroll: true });
  if (isCardBelow()) reveal();
  else $("atlas").scrollIntoView({ behavior: "smooth", block: "nearest" });
}

const isCardBelow = () => $("card").getBoundingClientRect().top > $("map").getBoundingClientRect().top;

/** On a phone the card lies under the map, so scroll until both can be seen. */
function reveal() {
  const { top } = $("map").getBoundingClientRect();
  const isHidden = top < 0 || $("card").getBoundingClientRect().top > innerHeight - 150;
  if (state.row !== null && isCardBelow() && isHidden) $("map").scrollIntoView({ behavior: "smooth" });
}

function closeCard() {
  if ($("card").contains(document.activeElement)) $("card").focus({ preventScroll: true });
  $("search").value = "";
  update({ row: null });
}

function writeAddress(isStep) {
  if (location.protocol === "about:") return; // in a notebook
  const { row } = state;
  const entries = {
    ...(row !== null && (isSegment(row) ? { segment: idOf(row) } : { [isDistrict(row) ? "district" : "street"]: nameOf(row) })),
    ...(state.number && { number: state.number }),
    ...(state.asked && { asked: state.asked }),
    ...(state.view !== "value" && { show: state.view }),
    ...(state.home !== data.reference && { home: data.homes[state.home].words }),
    ...(state.area && { area: state.area }),
    ...(state.budget && { budget: state.budget }),
    ...(camera && { at: [camera.zoom.toFixed(2), ...camera.center.toReversed().map((angle) => angle.toFixed(5))].join("_") }),
  };
  const query = `${new URLSearchParams(entries)}`;
  if (query !== location.hash.slice(1)) history[isStep ? "pushState" : "replaceState"](null, "", `#${query}`);
}

/** Take the choices from the address. Whatever this page does not have is passed over. */
function readAddress() {
  const given = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  const [zoom, north, east] = (given.at ?? "").split("_").map(Number);
  camera = zoom >= 0 && Math.abs(north) < 85 && Math.abs(east) <= 180 ? { zoom, center: [east, north] } : null;
  const named = (rows, name) => name && rows().find((row) => nameOf(row) === name);
  const chosen = listedHomes().findIndex(({ words }) => words === given.home);
  const area = isOnLadder(+given.area, data.ladders[chosen < 0 ? data.reference : chosen]) ? +given.area : null;
  $("area").value = area ? measured(area, 4) : "";
  const budget = given.budget > 0 && Number.isFinite(+given.budget) ? +given.budget : null;
  $("budget").value = budget ? measured(budget, 14) : "";
  const segment = given.segment && rowsBetween(0, data.segments).find((row) => idOf(row) === given.segment);
  const row = [segment, named(streetRows, given.street), named(districtRows, given.district)].find(Number.isInteger) ?? null;
  const number = (row !== null && /^\d{1,5}$/.test(given.number) && +given.number) || null;
  $("search").value = row === null || (isSegment(row) && !number) ? "" : addressOf(row, number);
  for (const problem of document.querySelectorAll(".problem")) fill(problem);
  update({
    view: offeredViews().includes(given.show) ? given.show : "value",
    home: chosen < 0 ? data.reference : chosen,
    area,
    budget,
    row,
    number,
    asked: (row !== null && given.asked) || null,
  }, false);
}

function followAddress() {
  if (camera) map?.jump(camera);
  else if (state.row !== null) map?.show(state.row, false);
  else map?.showTown();
}

const listedHomes = () => data.homes.slice(0, data.listed);
const offeredViews = () => Object.keys(views());

function setUpControls() {
  const offer = (id, isOffered) => ($(id).closest(".control").hidden = !isOffered);
  offer("search", data.names.length > 1);
  offer("home", data.listed > 1);
  $("home").addEventListener("change", () => {
    $("area").value = "";
    fill($("no-area"));
    update({ home: +$("home").value, area: null });
  });
  fill($("area-unit"), data.areaUnit);

  const show = (name) => {
    update({ view: name });
    if (name === "budget" && !state.budget) $("budget").focus();
  };
  fill($("views"), offeredViews().map((name) =>
    h("button", { type: "button", value: name, click: () => show(name) }, views()[name].label)));

  let typing;
  const readBudget = () => {
    const typed = $("budget").value.trim();
    const budget = parseBudget(typed) || null;
    fill($("no-budget"), typed && !budget && say("Give a number, such as 400,000 or 400k."));
    if (budget !== state.budget) update({ budget, view: budget ? "budget" : typed ? state.view : "value" });
  };
  for (const [id, read] of [["budget", readBudget], ["area", readArea]]) {
    $(id).addEventListener("input", () => {
      clearTimeout(typing);
      typing = setTimeout(read, 450);
    });
    $(id).addEventListener("change", read);
  }
  addEventListener("keydown", (event) => event.key === "Escape" && !event.defaultPrevented && closeCard());
  addEventListener("hashchange", () => {
    readAddress();
    followAddress();
  });
  setUpSearch();
}

async function start() {
  Object.assign(data, unpack(await inflate("data")));
  setUpControls();
  readAddress();
  for (const place of document.querySelectorAll("[data-curve]")) fill(place, curveChart(data.curves[place.dataset.curve]));
  if (state.row !== null && isCardBelow()) $("map").scrollIntoView();
  let waiting;
  const pick = (row) => {
    $("search").value = "";
    update({ row });
    waiting = setTimeout(reveal, 400);
  };
  $("map").addEventListener("pointerdown", () => clearTimeout(waiting)); // a second tap is a zoom
  const moved = (to) => {
    camera = to;
    writeAddress();
  };
  map = await openMap({ view, camera, pick, moved });
  map.colour(view);
  map.mark(state.row, state.row !== null && hasValue(state.row) ? salesFor(state.row) : []);
  if (!camera && state.row !== null) followAddress();
  $("notice").hidden = true;
}

start().catch((error) => {
  const lacksWebGL = /WebGL/i.test(error.message);
  fill($("notice"), lacksWebGL
    ? say("This browser cannot draw the map, because it has no WebGL, or has it turned off. Search and the figures still work. To see the map, turn on graphics acceleration, or use another browser.")
    : say("This browser could not open the map. Try a recent version of Chrome, Edge, Firefox or Safari."));
  fill($("map")).setAttribute("aria-busy", false);
  if (!lacksWebGL) throw error;
});
