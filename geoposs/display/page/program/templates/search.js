// The search box. Typing never moves the map; choosing does.

/** The name of a place with the house number that was asked for. */
const addressOf = (row, number) => (number ? say("{number} {street}", { number: `${number}`, street: baseName(row) }) : nameOf(row));

function hintFor({ row, number, isNear }) {
  const own = isDistrict(row) ? [] : linesOf(row);
  return [
    isNear && say("a near match"),
    isDistrict(row) ? say("district") : whereabouts(row, own.at(own.length / 2)),
    !isDistrict(row) && (number && !isSegment(row) ? say("whole street") : distance(data.metres[row])),
  ].filter(Boolean).join(", ");
}

function setUpSearch() {
  const [box, list] = [$("search"), $("found")];
  let [found, active] = [[], 0];

  function highlight(at) {
    active = (at + found.length) % found.length;
    [...list.children].forEach((option, number) => option.setAttribute("aria-selected", number === active));
    box.setAttribute("aria-activedescendant", `found-${active}`);
  }

  function offer(rows) {
    found = rows;
    fill(list, rows.map((match, at) => h("li", { id: `found-${at}`, role: "option", click: () => choose(match) },
      h("span", {}, addressOf(match.row, isSegment(match.row) && match.number)), h("small", {}, hintFor(match)))));
    list.hidden = !rows.length;
    box.setAttribute("aria-expanded", rows.length > 0);
    if (rows.length) highlight(0);
    else box.removeAttribute("aria-activedescendant");
  }

  function choose({ row, number, isNear }) {
    const asked = isNear ? box.value.trim() : null;
    box.value = addressOf(row, number);
    offer([]);
    visit(row, { number, asked });
  }

  function look() {
    offer(find(box.value));
    const isLost = box.value.trim() !== "" && !found.length;
    fill($("not-found"), isLost && say("Nothing on this map is called “{name}”.", { name: box.value.trim() }));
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
