// A home of a typed floor area, read from the ladder of sizes that `homes.py` describes.

const ladder = () => data.ladders[state.home];
const isOnLadder = (area, steps = ladder()) => !!steps && area >= steps.areas[0] - 0.01 && area <= steps.areas.at(-1) + 0.01;

/** The step of some sorted `areas` that holds an area, and how far along it that lies. */
function stepAmong(areas, area) {
  const at = Math.max(0, Math.min(areas.length - 2, areas.findLastIndex((each) => each <= area)));
  return [at, Math.log(area / areas[at]) / Math.log(areas[at + 1] / areas[at])];
}

let sized = {};

function typedHome() {
  const { area } = state;
  if (sized.area === area && sized.of === state.home) return sized;
  const { areas, levels, traits, rungs } = ladder();
  const blend = (one, other, share) => one + share * (other - one);
  const [size, onward] = stepAmong(areas, area);
  const mean = blend(levels[size], levels[size + 1], onward);
  const [rung, share] = stepAmong(rungs.map((each) => data.homes[each.home].area), area);
  const ends = rungs.slice(rung, rung + 2);
  const [low, high] = ends.map((each) => data.homes[each.home]);
  const local = (row) => blend(Math.log(low.value[row]) - ends[0].level, Math.log(high.value[row]) - ends[1].level, share);
  const blended = (name) => low[name].map((each, row) => blend(each, high[name][row], share));
  const scale = blended("scale");
  sized = {
    area,
    of: state.home,
    like: ends[Math.round(share)].home,
    type: low.type,
    words: say("{kind} of {area}", { kind: low.type ?? say("home"), area: `${measured(area, 4)} ${data.areaUnit}` }),
    traits: traits[size + Math.round(onward)],
    value: low.value.map((_, row) => warranted(Math.exp(mean + local(row)), scale[row])),
    scale,
    single: blended("single"),
    evened: blended("evened"),
  };
  return sized;
}

function readArea() {
  const text = $("area").value.trim();
  const area = parseArea(text);
  const [least, most] = [0, -1].map((at) => measured(ladder().areas.at(at), 3));
  const isWrong = text !== "" && !isOnLadder(area);
  fill($("no-area"), isWrong && say("Give a size from {least} to {most}. Too few others were sold.", { least, most }));
  update({ area: text === "" || isWrong ? null : area });
}
