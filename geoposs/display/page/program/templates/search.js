// Finding a street or a district by its name. Typing never moves the map; choosing does.

const MOST_FOUND = 8;
const SPELLED = { œ: "oe", æ: "ae", ß: "ss", ø: "o", ł: "l", đ: "d", ı: "i" };
// Spellings of one word. Readers shorten names, and so do the data.
const ALIKE = [
  "saint st", "sainte ste", "street st", "avenue ave av", "boulevard blvd bld boul bd", "road rd", "place pl",
  "square sq", "drive dr", "lane ln", "court ct", "terrace ter", "faubourg fg fbg", "strasse str",
  "north n", "south s", "east e", "west w", "northeast ne", "northwest nw", "southeast se", "southwest sw",
].map((spellings) => spellings.split(" "));

/** A name's words, without case, accents or punctuation. */
const wordsOf = (name) =>
  name.toLowerCase().normalize("NFKD").replace(/[\u0300-\u036f]/g, "")
    .replace(/[œæßøłđı]/g, (letter) => SPELLED[letter])
    .match(/[\p{L}\p{N}\p{M}]+/gu) ?? [];

const searched = once(() => rowsBetween(data.segments, cityRow()).map((row) => {
  const words = wordsOf(nameOf(row).replace(/ \(\d+\)$/, ""));
  return { row, words, whole: words.join(""), numbered: wordsOf(nameOf(row)).join("") };
}));

/** The fewest letters to add, drop, change or swap between two words. */
function slips(one, other) {
  const table = [rowsBetween(0, other.length + 1)];
  for (let i = 1; i <= one.length; i++) {
    const row = (table[i] = [i]);
    for (let j = 1; j <= other.length; j++) {
      const swapped = i > 1 && j > 1 && one[i - 1] === other[j - 2] && one[i - 2] === other[j - 1];
      const kept = table[i - 1][j - 1] + (one[i - 1] !== other[j - 1]);
      row[j] = Math.min(kept, row[j - 1] + 1, table[i - 1][j] + 1, swapped ? table[i - 2][j - 2] + 1 : Infinity);
    }
  }
  return table[one.length][other.length];
}

function isNear(word, typed) {
  const most = Math.min(2, Math.floor(typed.length / 4));
  return word.startsWith(typed) || (Math.abs(word.length - typed.length) <= most && slips(word, typed) <= most);
}

/** The rows that match, the best first: the very name, its whole words, their starts, any part. */
function matches(wanted, isLoose) {
  const whole = wanted.join("");
  const alike = wanted.map((each) => ALIKE.filter((spellings) => spellings.includes(each)).flat());
  const hasAll = (words, test) =>
    wanted.every((each, at) => words.some((word) => test(word, each) || alike[at].includes(word)));
  const rankOf = (name) => (isLoose ? [hasAll(name.words, isNear)] : [
    name.whole === whole || name.numbered === whole,
    hasAll(name.words, (word, each) => word === each),
    hasAll(name.words, (word, each) => word.startsWith(each)),
    name.whole.includes(whole),
  ]).indexOf(true);
  return searched()
    .map((name) => ({ row: name.row, rank: rankOf(name) }))
    .filter(({ rank }) => rank >= 0)
    .sort((one, other) => one.rank - other.rank || data.metres[other.row] - data.metres[one.row])
    .slice(0, MOST_FOUND)
    .map(({ row }) => row);
}

/** Try the words as typed, then as an address without its number, postcode and town, then loosely. */
function find(typed) {
  const isNumber = (word) => /^(\d+[a-z]?|bis|ter)$/.test(word);
  const part = typed.split(",").map(wordsOf).find((words) => !words.every(isNumber)) ?? [];
  const postcode = part.findIndex((word, at) => at > 1 && /^\d{4,}$/.test(word));
  const street = postcode < 0 ? part : part.slice(0, postcode);
  const readings = [wordsOf(typed), street.slice(+isNumber(street[0])), street.filter((word) => !isNumber(word))];
  for (const isLoose of [false, true]) {
    for (const wanted of readings.filter((words) => words.length)) {
      const rows = matches(wanted, isLoose);
      if (rows.length) return { rows, isLoose };
    }
  }
  return { rows: [] };
}

function setUpSearch() {
  const [box, list] = [$("search"), $("found")];
  let [found, active] = [[], 0];

  function highlight(at) {
    active = (at + found.length) % found.length;
    [...list.children].forEach((option, number) => option.setAttribute("aria-selected", number === active));
    box.setAttribute("aria-activedescendant", `found-${active}`);
  }

  function offer(rows, isLoose) {
    found = rows;
    fill(list, rows.map((row, at) => {
      const own = isDistrict(row) ? [] : linesOf(row);
      const hint = isDistrict(row) ? "district" : `${whereabouts(row, own.at(own.length / 2))}, ${distance(data.metres[row])}`;
      return h("li", { id: `found-${at}`, role: "option", click: () => choose(row) }, h("span", {}, nameOf(row)), h("small", {}, isLoose ? `a near match, ${hint}` : hint));
    }));
    list.hidden = !rows.length;
    box.setAttribute("aria-expanded", rows.length > 0);
    if (rows.length) highlight(0);
    else box.removeAttribute("aria-activedescendant");
  }

  function choose(row) {
    box.value = nameOf(row);
    offer([]);
    visit(row);
  }

  function look() {
    const { rows, isLoose } = find(box.value);
    offer(rows, isLoose);
    const isLost = box.value.trim() !== "" && !found.length;
    fill($("not-found"), isLost && `Nothing on this map is called “${box.value.trim()}”.`);
    if (isLost) update({ row: null }); // or the last street's price would pass for the answer
  }

  box.addEventListener("input", look);
  box.addEventListener("blur", () => offer([]));
  list.addEventListener("mousedown", (event) => event.preventDefault()); // keeps the focus in the box
  box.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing) return;
    if (event.key === "Escape" && found.length) offer([]);
    else if (step) found.length ? highlight(active + step) : look();
    else if (event.key === "Enter") {
      if (!found.length) look();
      if (found.length) choose(found[active]);
    } else return;
    event.preventDefault();
  });
}
