// Drawing a frame.

const TILE = 48, MARGIN = 18;
const LEAST_TILE_PIXELS = 24; // a larger map scrolls, so that its units can still be read
const width = game.terrain[0].length, height = game.terrain.length;
const layers = {
  terrain: svg("g"), structures: svg("g"), heights: svg("g"), things: svg("g"), fog: svg("g"),
  focus: svg("g"), units: svg("g"),
};
const drawn = new Map();
const place = (x, y) => `translate(${x * TILE}px, ${y * TILE}px)`;

function setUpBoard() {
  const board = byId("board");
  const size = [width * TILE + MARGIN, height * TILE + MARGIN];
  board.setAttribute("viewBox", [-MARGIN, -MARGIN, ...size].join(" "));
  game.terrain.forEach((row, y) => {
    board.append(svg("text", { class: "axis", x: -9, y: y * TILE + 29 }, y));
    [...row].forEach((code, x) => {
      if (!y) board.append(svg("text", { class: "axis", x: x * TILE + 24, y: -5 }, x));
      const ground = code in game.terrainNames ? code : "p";
      const at = { x: x * TILE, y: y * TILE };
      const level = game.heights ? `, height ${game.heights[y][x]}` : "";
      const title = svg("title", {}, `${game.terrainNames[ground]} (${x},${y})${level}`);
      if (game.heights) layers.heights.append(...heightParts(x, y));
      layers.terrain.append(svg("use", { class: "ground", href: `#terrain-${ground}`, ...at }, title));
      layers.fog.append(svg("rect", { width: TILE, height: TILE, ...at }));
    });
  });
  board.append(...Object.values(layers));
  const [across, down] = size.map((units) => `${(units * LEAST_TILE_PIXELS) / TILE}px`);
  Object.assign(board.style, { minWidth: across, minHeight: down });
  document.body.style.setProperty("--shape", size[0] / size[1]);
  // The style sheet keeps the board's text at a size that can be read.
  new ResizeObserver(() => board.style.setProperty("--pixel", `${1 / board.getScreenCTM().a}px`)).observe(board);
  // A touch screen shows no tooltips.
  board.onclick = ({ target }) => {
    const title = target.closest(".unit, .thing, .structure, .ground")?.querySelector("title");
    byId("story").textContent = title?.textContent ?? game.terrainNames["?"];
  };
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
    svg("text", { class: "level", x: left + 1.5, y: top + 29 }, here),
  ];
}

const fitness = (share) => (share > 0.6 ? "good" : share > 0.3 ? "fair" : "poor");

function healthBar(hp, health, y) {
  const share = hp / health;
  return [
    svg("rect", { class: "bar", x: 7, y, width: 34, height: 5, rx: 2 }),
    svg("rect", { class: fitness(share), x: 8, y: y + 1, width: 32 * share, height: 3, rx: 1 }),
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
    ...(dormant ? [svg("text", { class: "level end", x: 45, y: 14 }, `z${dormant}`)] : []),
  ];
}

function thingParts([x, y, , kind, label, words]) {
  return [
    svg("title", {}, `${text(words)} (${x},${y})`),
    svg("use", { href: `#thing-${kind}` }),
    svg("text", { x: 24, y: 44 }, label),
  ];
}

const unitClass = (isSpent) => (isSpent ? "unit spent" : "unit");

// The units of every second team are square.
function token(owner) {
  return (game.players[owner - 1].team ?? 1) % 2 === 0
    ? svg("rect", { class: "token", x: 8.5, y: 6.5, width: 31, height: 31, rx: 4 })
    : svg("circle", { class: "token", cx: 24, cy: 22, r: 16.5 });
}

function unitParts([x, y, owner, kind, code, hp, , title, conditions, marks, health = game.kinds[kind].health]) {
  const [mark = "", ...more] = marks;
  const facts = [`${text(title)} (${x},${y})`, `${hp} of ${health} HP`, text(conditions)];
  const squeezed = code.length > 4 ? { textLength: 46, lengthAdjust: "spacingAndGlyphs" } : {};
  return [
    svg("title", {}, facts.filter(Boolean).join(", ")),
    token(owner),
    svg("use", { href: `#unit-${kind}`, x: 12, y: 9 }),
    ...(hp < health ? healthBar(hp, health, 43.5) : []),
    svg("text", { x: 24, y: 43, class: "code", ...squeezed }, code),
    svg("text", { x: 1, y: 15, class: `hp ${fitness(hp / health)}` }, hp),
    svg("text", { x: 47, y: 15, class: "end marks" }, mark),
    svg("text", { x: 47, y: 28, class: "end marks" }, more.join("")),
  ];
}

// By the first letter of a frame's key.
const PIECES = {
  u: { layer: layers.units, parts: unitParts, kind: (value) => unitClass(value[6]) },
  s: { layer: layers.structures, parts: structureParts, kind: () => "structure" },
  t: { layer: layers.things, parts: thingParts, kind: () => "thing" },
};

function drawPieces(frame) {
  for (const [key, { element }] of drawn) {
    if (frame.has(key)) continue;
    element.remove();
    drawn.delete(key);
  }
  for (const [key, value] of frame) {
    if (!/^[ust]\d/.test(key) || drawn.get(key)?.value === value) continue;
    const { layer, parts, kind } = PIECES[key[0]], [x, y, owner] = value;
    const element = drawn.get(key)?.element ?? svg("g");
    element.setAttribute("class", `${kind(value)} seat${owner}`);
    element.style.transform = place(x, y);
    element.replaceChildren(...parts(value));
    if (!element.parentNode) layer.append(element);
    drawn.set(key, { element, value });
  }
}

const middleOf = (point) => point.map((each) => each * TILE + TILE / 2);

function arrow(from, to) {
  const [x1, y1] = middleOf(from), [x, y] = middleOf(to), short = 1 - 23 / Math.hypot(x - x1, y - y1);
  const tip = { x2: x1 + (x - x1) * short, y2: y1 + (y - y1) * short };
  return svg("line", { class: "arrow", x1, y1, ...tip, "marker-end": "url(#arrowhead)" });
}

const outline = ([x, y], kind) =>
  svg("rect", { class: kind, x: x * TILE + 1, y: y * TILE + 1, width: 46, height: 46, rx: 5 });

function drawFocus(from, to, habitTiles) {
  const parts = [from, to].filter(Boolean).map((point) => outline(point, "focus"));
  if (from && to && String(from) !== String(to)) parts.push(arrow(from, to));
  layers.focus.replaceChildren(...parts, ...habitTiles.map((point) => outline(point, "habit-tile")));
  const followed = habitTiles[0] ?? to ?? from;
  if (followed) keepInSight(followed);
}

function keepInSight([x, y]) {
  const box = byId("board-box");
  const shift = (share, scrolled, shown, whole) =>
    (Math.abs(share * whole - scrolled - shown / 2) > shown * 0.42 ? share * whole - shown / 2 : scrolled);
  box.scrollTo(
    shift((x + 1) / (width + 1), box.scrollLeft, box.clientWidth, box.scrollWidth),
    shift((y + 1) / (height + 1), box.scrollTop, box.clientHeight, box.scrollHeight),
  );
}

function drawBoard(frame, from, to, habitTiles) {
  const sight = text(frame.get("sight"));
  [...layers.fog.children].forEach((tile, index) => {
    const fog = ["clear", "remembered", "unexplored"][sight[index]];
    if (tile.getAttribute("class") !== fog) tile.setAttribute("class", fog);
  });
  drawPieces(frame);
  drawFocus(from, to, habitTiles);
}
