// The chance of winning or the material over time, which is also the track of the scrubber.

const CHART = { width: 1000, height: 100, top: 8 };
const across = (step) => (step / Math.max(1, last)) * CHART.width;
const needle = svg("line", { class: "needle", y2: CHART.height });
const curves = svg("g");
let charted = null;

function setUpChart() {
  const chart = byId("chart");
  charted = null;
  for (const each of [chart, byId("chart-turns")]) each.replaceChildren();
  chart.setAttribute("viewBox", `0 0 ${CHART.width} ${CHART.height}`);
  markTurns(chart);
  const ticks = faults.map((step) => `M${across(step).toFixed(1)} ${CHART.height}v-14`);
  chart.append(curves, svg("path", { class: "faults", d: ticks.join("") }), needle);
  byId("other-chart").hidden = !game.reviews.length;
}

function materialCurves() {
  const most = game.material.reduce((best, [, ...row]) => Math.max(best, ...row), 1);
  const up = (value) => (CHART.height - (value / most) * (CHART.height - CHART.top)).toFixed(1);
  byId("chart-title").textContent = `Material, 0 to ${figure(most)}`;
  return game.players.flatMap((_, index) => {
    const rises = game.material.map((row) => `H${across(row[0]).toFixed(1)}V${up(row[index + 1])}`);
    const line = `M0 ${CHART.height}${rises.join("")}H${CHART.width}`;
    return [
      svg("path", { class: `area seat${index + 1}`, d: `${line}V${CHART.height}z` }),
      svg("path", { class: `line seat${index + 1}`, d: line }),
    ];
  });
}

// The true board has player 1's true chance. A player's view has its own, by what it knew.
function chanceCurves(view) {
  const seat = view || 1, shown = game.reviews.filter((each) => !view || each.seat === view);
  const points = shown.flatMap((each) => {
    const [first, final] = turnSpan(each.step);
    if (view) return [[first - 1, each.before], [final, each.after]];
    return [[final, each.seat === seat ? each.true_chance : 100 - each.true_chance]];
  });
  const whose = `${game.players[seat - 1].name}'s chance of winning`;
  byId("chart-title").textContent = view ? `${whose}, by what it knew` : whose;
  if (!points.length) return [];
  const ends = [[0, points[0][1]], ...points, [last, points.at(-1)[1]]];
  const line = `M${ends.map(([step, chance]) => `${across(step).toFixed(1)} ${100 - chance}`).join("L")}`;
  const marks = shown.filter(({ label }) => label && label !== "inaccuracy").map((each) => {
    const [, final] = turnSpan(each.step), [, chance] = points.findLast(([step]) => step === final);
    return svg("path", { class: `mark ${each.label}`, d: `M${across(final)} ${100 - chance}h0` });
  });
  return [
    svg("path", { class: `share seat${seat}`, d: `${line}V100H0z` }),
    svg("path", { class: `share seat${3 - seat}`, d: `${line}V0H0z` }),
    svg("path", { class: "rule", d: `M0 50H${CHART.width}` }),
    svg("path", { class: "chance", d: line }),
    ...marks,
  ];
}

function markTurns(chart) {
  const every = [1, 2, 5, 10, 20, 50, 100].find((gap) => steps[last].turn / gap <= 10) ?? 1000;
  let free = 0;
  for (const index of turnStarts) {
    const { turn } = steps[index], x = across(index);
    if (!index || turn % every || turn === steps[index - 1].turn || x < free || x > 950) continue;
    free = x + 80;
    chart.append(svg("line", { class: "rule", x1: x, x2: x, y2: CHART.height }));
    const label = html("span", {}, `turn ${turn}`);
    label.style.left = `${(100 * x) / CHART.width}%`;
    byId("chart-turns").append(label);
  }
}

function drawChart(step, view, ofChance) {
  if (charted !== (charted = ofChance ? view : "material")) {
    curves.replaceChildren(...(ofChance ? chanceCurves(view) : materialCurves()));
    byId("other-chart").textContent = ofChance ? "Material" : "Chance";
  }
  fill(needle, { x1: across(step), x2: across(step) }, []);
}
