// Material over time, which is also the track of the scrubber.

const CHART = { width: 1000, height: 100, top: 8 };
const across = (step) => (step / Math.max(1, last)) * CHART.width;
const needle = svg("line", { class: "needle", y2: CHART.height });

function setUpChart() {
  const chart = byId("chart");
  const most = game.material.reduce((best, [, ...row]) => Math.max(best, ...row), 1);
  const up = (value) => (CHART.height - (value / most) * (CHART.height - CHART.top)).toFixed(1);
  chart.setAttribute("viewBox", `0 0 ${CHART.width} ${CHART.height}`);
  byId("chart-title").textContent = `Material, 0 to ${figure(most)}`;
  markTurns(chart);
  game.players.forEach((_, index) => {
    const rises = game.material.map((row) => `H${across(row[0]).toFixed(1)}V${up(row[index + 1])}`);
    const line = `M0 ${CHART.height}${rises.join("")}H${CHART.width}`;
    chart.append(
      svg("path", { class: `area seat${index + 1}`, d: `${line}V${CHART.height}z` }),
      svg("path", { class: `line seat${index + 1}`, d: line }),
    );
  });
  const ticks = faults.map((step) => `M${across(step).toFixed(1)} ${CHART.height}v-14`);
  chart.append(svg("path", { class: "faults", d: ticks.join("") }), needle);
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

function drawChart(step) {
  fill(needle, { x1: across(step), x2: across(step) }, []);
}
