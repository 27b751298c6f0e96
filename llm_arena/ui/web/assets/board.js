// Drawing a frame.

const TILE = 48, MARGIN = 16;
const width = game.terrain[0].length, height = game.terrain.length;
const layers = {
  terrain: svg("g"), structures: svg("g"), heights: svg("g"), fog: svg("g"), focus: svg("g"),
  units: svg("g"), better: svg("g"),
};
const drawn = new Map();
const place = (x, y) => `translate(${x * TILE}px, ${y * TILE}px)`;

function setUpBoard() {
  const board = byId("board");
  const size = [width * TILE + MARGIN, height * TILE + MARGIN];
  board.setAttribute("viewBox", [-MARGIN, -MARGIN, ...size].join(" "));
  game.terrain.forEach((row, y) => {
    board.append(svg("text", { class: "axis", x: -8, y: y * TILE + 28 }, y));
    [...row].forEach((code, x) => {
      if (!y) board.append(svg("text", { class: "axis", x: x * TILE + 24, y: -5 }, x));
      const ground = code in game.terrainNames ? code : "p";
      const at = { x: x * TILE, y: y * TILE };
      const level = game.heights ? `, height ${game.heights[y][x]}` : "";
      const title = svg("title", {}, `${game.terrainNames[ground]} (${x},${y})${level}`);
      if (game.heights) layers.heights.append(...heightParts(x, y));
      layers.terrain.append(svg("use", { href: `#terrain-${ground}`, ...at }, title));
      layers.fog.append(svg("rect", { width: TILE, height: TILE, ...at }));
    });
  });
  board.append(...Object.values(layers));
}

// Higher tiles are paler, and a line marks each drop: the greater, the thicker.
function heightParts(x, y) {
  const level = (column, row) => Number(game.heights[row]?.[column] ?? game.heights[y][x]);
  const here = level(x, y), left = x * TILE, top = y * TILE;
  const edges = [[level(x - 1, y), `v${TILE}`], [level(x, y - 1), `h${TILE}`]]
    .filter(([beside]) => beside !== here)
    .map(([beside, line]) =>
      svg("path", { class: "drop", d: `M${left} ${top}${line}`, "stroke-width": 1.5 * Math.abs(here - beside) }));
  if (!here) return edges;
  const box = { x: left, y: top, width: TILE, height: TILE };
  return [
    svg("rect", { class: "raised", ...box, "fill-opacity": here * 0.07 }), ...edges,
    svg("text", { class: "level", x: left + 3, y: top + 11 }, here),
  ];
}

function healthBar(hp, health, y) {
  const share = hp / health, level = share > 0.6 ? "good" : share > 0.3 ? "fair" : "poor";
  return [
    svg("rect", { class: "bar", x: 7, y, width: 34, height: 5, rx: 2 }),
    svg("rect", { class: level, x: 8, y: y + 1, width: 32 * share, height: 3, rx: 1 }),
  ];
}

function structureParts([x, y, owner, kind, hp, dormant]) {
  const { name, health } = game.kinds[kind];
  const whose = owner ? `Player ${owner}'s` : dormant ? `Dormant (level ${dormant})` : "Neutral";
  return [
    svg("title", {}, `${whose} ${name} (${x},${y}), ${hp} of ${health} HP`),
    svg("rect", { class: "plot", x: 1.5, y: 1.5, width: 45, height: 45, rx: 4 }),
    svg("use", { href: `#structure-${kind}` }),
    ...(hp < health ? healthBar(hp, health, 0) : []),
    ...(dormant ? [svg("text", { class: "level", x: 30, y: 12 }, `z${dormant}`)] : []),
  ];
}

function unitParts([x, y, , kind, code, hp, , title, conditions, marks]) {
  const { health } = game.kinds[kind];
  const facts = [`${text(title)} (${x},${y})`, `${hp} of ${health} HP`, text(conditions)];
  return [
    svg("title", {}, facts.filter(Boolean).join(", ")),
    svg("circle", { cx: 24, cy: 23, r: 16.5 }),
    svg("use", { href: `#unit-${kind}`, x: 12, y: 10 }),
    ...healthBar(hp, health, 42),
    svg("text", { x: 3, y: 39 }, code),
    svg("text", { x: 45, y: 39, class: "end" }, hp),
    svg("text", { x: 45, y: 14, class: "end marks" }, marks),
  ];
}

function drawPieces(frame) {
  for (const [key, { element }] of drawn) {
    if (frame.has(key)) continue;
    element.remove();
    drawn.delete(key);
  }
  for (const [key, value] of frame) {
    if (!/^[us]\d/.test(key) || drawn.get(key)?.value === value) continue;
    const isUnit = key[0] === "u", [x, y, owner] = value;
    const element = drawn.get(key)?.element ?? svg("g");
    const kind = isUnit ? (value[6] ? "unit spent" : "unit") : "structure";
    element.setAttribute("class", `${kind} seat${owner}`);
    element.style.transform = place(x, y);
    element.replaceChildren(...(isUnit ? unitParts : structureParts)(value));
    if (!element.parentNode) layers[isUnit ? "units" : "structures"].append(element);
    drawn.set(key, { element, value });
  }
}

const middleOf = (point) => point.map((each) => each * TILE + TILE / 2);

function arrow(from, to, kind, gap) {
  const [x1, y1] = middleOf(from), [x, y] = middleOf(to), short = 1 - gap / Math.hypot(x - x1, y - y1);
  const tip = { x2: x1 + (x - x1) * short, y2: y1 + (y - y1) * short };
  return svg("line", { class: kind, x1, y1, ...tip, "marker-end": "url(#arrowhead)" });
}

function drawFocus(from, to) {
  const parts = [from, to].filter(Boolean).map(([x, y]) =>
    svg("rect", { class: "focus", x: x * TILE + 1, y: y * TILE + 1, width: 46, height: 46, rx: 5 }));
  if (from && to && String(from) !== String(to)) parts.push(arrow(from, to, "arrow", 23));
  layers.focus.replaceChildren(...parts);
}

function drawBoard(frame, from, to) {
  const sight = text(frame.get("sight"));
  [...layers.fog.children].forEach((tile, index) => {
    const fog = ["clear", "remembered", "unexplored"][sight[index]];
    if (tile.getAttribute("class") !== fog) tile.setAttribute("class", fog);
  });
  drawPieces(frame);
  drawFocus(from, to);
}
