// The chance of winning or the material over time, which is also the track of the scrubber.

const CHART = { width: 1000, height: 100 };
const across = (step) => (step / Math.max(1, last)) * CHART.width;
const knownTurns = () => game.turns.filter(({ seat, review }) => review && !isHidden(seat));
const knownFaults = () => steps.filter(({ fault, turn }) => fault && !isHidden(turn.seat)).map(({ index }) => index);
const swatch = (kind, words) => html("span", {}, html("i", { class: kind }), words);

function placed(element, step, down) {
  element.style.left = `${(100 * across(step)) / CHART.width}%`;
  if (down !== undefined) element.style.top = `${down}%`;
  return element;
}

function materialChart() {
  const changes = game.views[knower()].flatMap(([{ material }], step) => (material ? [[step, material]] : []));
  const highest = changes.reduce((best, [, row]) => Math.max(best, ...row), 1);
  const most = Math.ceil(highest / 500) * 500;
  const up = (value) => (CHART.height * (1 - value / most)).toFixed(1);
  const curves = game.players.flatMap((_, index) => {
    const rises = changes.map(([step, row]) => `H${across(step).toFixed(1)}V${up(row[index])}`);
    const line = `M0 ${CHART.height}${rises.join("")}H${CHART.width}`;
    return [
      svg("path", { class: `area seat${index + 1}`, d: `${line}V${CHART.height}z` }),
      svg("path", { class: `line seat${index + 1}`, d: line }),
    ];
  });
  return {
    title: knower() && game.fog ? `Material that player ${knower()} could see` : "Material",
    scale: [most, most / 2, 0].map(figure),
    key: game.players.map((_, index) => swatch(`stroke seat${index + 1}`, `player ${index + 1}`)),
    curves,
    dots: [],
  };
}

// With nothing hidden it is player 1's true chance. A player's view has its own, by what it knew.
function chanceChart() {
  const seat = knower() || 1, turns = knownTurns();
  const after = ({ seat: mover, review }) =>
    (knower() ? review.after : mover === seat ? review.true_chance : 100 - review.true_chance);
  const points = turns.flatMap((turn) =>
    [...(knower() ? [[turn.first, turn.review.before]] : []), [turn.last, after(turn)]]);
  const ends = [[0, points[0][1]], ...points, [last, points.at(-1)[1]]];
  const line = `M${ends.map(([step, chance]) => `${across(step).toFixed(1)} ${100 - chance}`).join("L")}`;
  const costly = costliest().reverse();
  const dots = costly.map((turn) => {
    const words = `Turn ${turn.number}, player ${turn.seat}: ${turn.review.label}`;
    const look = { class: `dot ${turn.review.label} seat${turn.seat}`, title: words, "aria-label": words };
    return placed(button(look, () => goToTurn(turn)), turn.last, 100 - after(turn));
  });
  const labels = new Set(costly.map(({ review }) => review.label).reverse());
  return {
    title: `Player ${seat}'s chance of winning${knower() ? ", by what it knew" : ""}`,
    scale: ["100%", "50%", "0%"],
    key: [...labels].map((label, index) => swatch(`spot ${label}`, index ? label : `player ${rankedSeat()}'s ${label}`)),
    curves: [
      svg("path", { class: `share seat${seat}`, d: `${line}V100H0z` }),
      svg("path", { class: `share seat${3 - seat}`, d: `${line}V0H0z` }),
      svg("path", { class: "chance", d: line }),
    ],
    dots,
  };
}

function turnMarks() {
  const room = (60 * CHART.width) / byId("plot").clientWidth, marks = [];
  const every = [1, 2, 5, 10, 20, 50, 100].find((gap) => steps[last].turn.number / gap <= 10) ?? 1000;
  for (const turn of game.turns) {
    const earlier = marks.at(-1), x = across(turn.first);
    const fits = x < CHART.width - room / 2 && (!earlier || x >= across(earlier.first) + room);
    if (fits && turn.number % every === 0 && turn === game.turns.find(({ number }) => number === turn.number)) marks.push(turn);
  }
  return marks;
}

function drawChart() {
  const ofChance = now.chance && knownTurns().length > 0;
  refill(byId("chart"), [ofChance, knower(), rankedSeat(), byId("plot").clientWidth], () => {
    const { title, scale, key, curves, dots } = ofChance ? chanceChart() : materialChart();
    const ticks = knownFaults().map((step) => `M${across(step).toFixed(1)} ${CHART.height}v-14`), turns = turnMarks();
    byId("chart-title").textContent = title;
    byId("chart-key").replaceChildren(...key, ...(ticks.length ? [swatch("tick", "refused call")] : []));
    byId("chart-scale").replaceChildren(...scale.map((words) => html("span", {}, words)));
    byId("chart-turns").replaceChildren(...turns.map((turn) => placed(html("span", {}, `turn ${turn.number}`), turn.first)));
    byId("dots").replaceChildren(...dots);
    byId("other-chart").textContent = ofChance ? "Material" : "Chance";
    byId("other-chart").hidden = !knownTurns().length;
    const rules = turns.map(({ first }) => `M${across(first).toFixed(1)} 0V100`);
    return [
      svg("path", { class: "rule", d: `M0 50H${CHART.width}${rules.join("")}` }),
      ...curves,
      svg("path", { class: "faults", d: ticks.join("") }),
    ];
  });
  placed(byId("needle"), now.step);
  Object.assign(byId("scrub"), { max: last, value: now.step });
}
