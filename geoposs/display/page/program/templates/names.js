// Taking an address apart and matching its street, with the word lists of `sales/addresses`.

const MOST_FOUND = 8;
const SPELLED = { œ: "oe", æ: "ae", ß: "ss", ø: "o", ł: "l", đ: "d", ı: "i" };
// How far a typed name is from a street's. From NEAR on, the typed name says something else.
const [SAME, WORDS, STARTS, PART, NEAR, OTHER_KIND, EXTRA_WORD] = [0, 1, 2, 3, 4, 5, 6];

/** Words without case, accents or punctuation. */
const plainWords = (text) =>
  text.toLowerCase().normalize("NFKD").replace(/[\u0300-\u036f]/g, "")
    .replace(/[œæßøłđı]/g, (letter) => SPELLED[letter])
    .match(/[\p{L}\p{N}\p{M}]+/gu) ?? [];

const lexicon = once(() => {
  const { lists } = data.vocabulary;
  const meanings = new Map();
  for (const entry of ["kinds", "directions", "qualifiers", "titles", "nouns"].flatMap((name) => lists[name])) {
    for (const word of entry) meanings.set(word, [...(meanings.get(word) ?? []), entry[0]]);
  }
  const numbered = (entries, valueAt) => entries.flatMap((entry, at) => entry.map((word) => [word, `${valueAt(at)}`]));
  const units = ["", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"];
  const roman = rowsBetween(1, 40).map((n) => ["x".repeat(n / 10) + units[n % 10]]);
  const numbers = [lists.numbers, lists.romance_numbers, roman].flatMap((entries) => numbered(entries, (at) => at + 1));
  return {
    meanings,
    digits: new Map([...numbers, ...numbered(lists.tens, (at) => 10 * at + 20)]),
    codes: new Map(lists.codes.map(([code, ...words]) => [code, words])),
    sets: Object.fromEntries(Object.entries(lists).map(([name, entries]) => [name, new Set(entries.flat())])),
    ending: new RegExp(`^([a-z]{3,}?)(${lists.endings.flat().join("|")})$`),
    towns: data.vocabulary.towns.map((town) => plainWords(town).join(" ")),
  };
});

const isListed = (list, word) => lexicon().sets[list].has(word);

/** As `words_of`: ordinals lose their ending, a kind is split from its name, and articles go. */
function wordsOf(plain) {
  const { codes, ending } = lexicon();
  const words = plain.flatMap((word, at) => {
    const parts = !isListed("kinds", word) && word.match(ending)?.slice(1);
    return (!at && codes.get(word)) || parts || word.replace(/^(\d+)(st|nd|rd|th|er|ere|re|eme|e|o|ste|de)$/, "$1");
  });
  const kept = words.filter((word, at) => !isListed("articles", word) || (word.length === 1 && words.slice(at + 1).every((later) => isListed("kinds", later))));
  return kept.length ? kept : words;
}

/** A word with all that it may stand for. */
const withSenses = (word) => ({ word, senses: [word, lexicon().digits.get(word), ...(lexicon().meanings.get(word) ?? [])].filter(Boolean) });
const baseName = (row) => nameOf(row).replace(/ \(\d+\)$/, "");

const searched = once(() => rowsBetween(data.segments, cityRow()).map((row) => {
  const plain = plainWords(baseName(row));
  return { row, words: wordsOf(plain).map(withSenses), whole: plain.join(""), numbered: plainWords(nameOf(row)).join("") };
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

/** How far one typed word is from one of a name's. A number is right or wrong. */
function wordCost(typed, known) {
  if (typed.senses.some((sense) => known.senses.includes(sense))) return WORDS;
  const [word, other] = [typed.word, known.word];
  if (/^\d/.test(word)) return Infinity;
  if (other.startsWith(word)) return STARTS;
  const most = Math.min(2, Math.floor(word.length / 4));
  if (most && Math.abs(other.length - word.length) <= most && slips(other, word) <= most) return NEAR;
  // "Cwealth" has the first, the last and some other letters of "Commonwealth".
  const isShortened = word.length > 2 && word[0] === other[0] && word.at(-1) === other.at(-1);
  return isShortened && [...word].reduce((from, letter) => from >= 0 ? other.indexOf(letter, from) + 1 || -1 : -1, 0) > 0 ? NEAR : Infinity;
}

function nameCost({ words, whole }, name) {
  if (whole === name.whole || whole === name.numbered) return SAME;
  const left = [...name.words];
  const costs = words.map((typed) => {
    const each = left.map((known) => typed.costs.get(known.word) ?? typed.costs.set(known.word, wordCost(typed, known)).get(known.word));
    const least = Math.min(...each);
    if (least < Infinity) left.splice(each.indexOf(least), 1);
    return least;
  });
  const worst = Math.max(...costs);
  if (worst <= STARTS) return worst === WORDS && !left.length ? SAME : worst;
  if (name.whole.includes(whole) && !/^\d/.test(whole)) return PART;
  if (worst === NEAR) return NEAR;
  const isOwn = ({ word }) => !["kinds", "titles", "directions", "qualifiers"].some((list) => isListed(list, word));
  const missed = words.filter((_, at) => costs[at] === Infinity);
  const agreeing = words.filter((typed, at) => isOwn(typed) && typed.word.length > 2 && costs[at] !== STARTS && costs[at] < Infinity);
  if (!agreeing.length || missed.some(({ word }) => /^\d/.test(word))) return Infinity;
  if (!missed.some(isOwn)) return OTHER_KIND + left.filter(isOwn).length / 10;
  // Such as a first name that the map leaves out, or a town that it does not know.
  return left.some(isOwn) || missed.length > 2 ? Infinity : EXTRA_WORD + (missed.length + left.length) / 10;
}

/** Each way to read a typed line: the words of a street, and a house number if it has one. */
function readingsOf(typed) {
  const isNumber = (word) => /^\d{1,5}[a-z]?$/.test(word);
  const isSuffix = (word) => /^(bis|ter|quater|[a-h])$/.test(word);
  const units = [...lexicon().sets.before_unit].join("|");
  const bare = typed.normalize("NFD").replace(/[\u0300-\u036f]/g, "").normalize("NFC")
    .replace(new RegExp(`(?<!\\p{L})(?:${units})(?!\\p{L})\\.?\\s*#?(?:[a-z]?\\d[\\w-]*|[a-z](?=,|$))`, "giu"), ",")
    .replace(/(\d)\s*[-/]\s*\d+/, "$1");
  const parts = bare.split(/[,;]/).map(plainWords).filter((words) => words.length);
  const alone = (words) => words && isNumber(words[0]) && words.slice(1).every(isSuffix) && words[0];
  const readings = [[plainWords(typed)]];
  parts.forEach((part, at) => {
    if (alone(part)) return;
    let words = part.filter((word, place) => !(isListed("before_number", word) && isNumber(part[place + 1] ?? "")));
    const postcode = words.findIndex((word, place) => place > 1 && /^\d{5,}$|^[a-z]{1,2}\d[a-z\d]?$/.test(word));
    if (postcode > 0) words = words.slice(0, postcode);
    const town = lexicon().towns.find((name) => ` ${words.join(" ")}`.endsWith(` ${name}`));
    const isTown = town === words.join(" ") || (at > 0 && !words.some((word) => isListed("kinds", word)) && !parts.slice(0, at).every(alone));
    if (isTown && parts.length > 1) return;
    for (const street of town ? [words, words.slice(0, -town.split(" ").length)] : [words]) {
      readings.push([street, alone(parts[at - 1]) || alone(parts[at + 1])]);
      if (isNumber(street[0])) readings.push([street.slice(1), street[0]]);
      if (isNumber(street[0]) && isSuffix(street[1])) readings.push([street.slice(2), street[0]]);
      const last = street.findLastIndex(isNumber);
      if (last > 0) readings.push([street.slice(0, last), street[last]]);
      if (last > 1 && isNumber(street[0])) readings.push([street.slice(1, last), street[0]]);
    }
  });
  const distinct = new Map(readings.filter(([words]) => words.length).map((reading) => [reading[0].join(" "), reading]));
  return [...distinct.values()].map(([words, number]) =>
    ({ words: wordsOf(words).map((word) => ({ ...withSenses(word), costs: new Map() })), whole: words.join(""), number: parseInt(number) || null }));
}

/** The segment of a street on which a house number lies, or null if that is not known. */
function doorOf(row, number) {
  if (!data.doors || !number || isDistrict(row)) return null;
  const { streetOf: keys, street, first, last, segment } = data.doors;
  const run = street.findIndex((key, at) =>
    key === keys[row - data.segments] && first[at] <= number && number <= last[at] && (number - first[at]) % 2 === 0);
  return run < 0 ? null : segment[run];
}

/** The places that a typed line may mean, the best first. Near matches show only if there is no other. */
function find(typed) {
  const readings = readingsOf(typed.slice(0, 200));
  const isWorded = ({ words }) => words.some(({ word }) => !isListed("kinds", word));
  const tried = readings.some(isWorded) ? readings.filter(isWorded) : readings;
  const costed = searched().flatMap((name) => {
    const costs = tried.map((reading) => nameCost(reading, name));
    const cost = Math.min(...costs);
    if (cost === Infinity) return [];
    const { number } = tried[costs.indexOf(cost)];
    return { street: name.row, row: doorOf(name.row, number) ?? name.row, number, cost, isNear: cost >= NEAR };
  }).sort((one, other) => one.cost - other.cost || data.counts[other.street] - data.counts[one.street] || data.metres[other.street] - data.metres[one.street]);
  const kept = costed.filter(({ isNear }) => isNear === costed[0].isNear);
  return kept.slice(0, 4 * MOST_FOUND).filter(({ row }, at) => kept.findIndex((other) => other.row === row) === at).slice(0, MOST_FOUND);
}
