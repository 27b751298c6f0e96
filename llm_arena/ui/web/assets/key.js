// The key to the board. The data says what is in it, and this paints each sample as the board would.

const sampleTile = (code) => svg("use", { href: `#terrain-${code}` });
const sampleCover = (attributes) => svg("rect", { width: TILE, height: TILE, ...attributes });
const withoutTitle = ([, ...parts]) => parts;

const PAINTERS = {
  unit(owner, kind, code, hp, isSpent) {
    const parts = withoutTitle(unitParts([0, 0, owner, kind, code, hp ?? game.kinds[kind].health, 0, 0, 0, ""]));
    const shown = parts.filter((part) => hp || !part.matches(".hp"));
    return [svg("g", { class: `${unitClass(isSpent)} seat${owner}` }, ...shown)];
  },
  structure: (owner, kind, dormant) => [
    svg("g", { class: `structure seat${owner}` },
      ...withoutTitle(structureParts([0, 0, owner, kind, game.kinds[kind].health, dormant]))),
  ],
  thing: (kind) => [svg("g", { class: "thing seat1" }, ...withoutTitle(thingParts([0, 0, 0, kind, "", 0])))],
  mark: (mark) => [svg("g", { class: "unit" }, svg("text", { class: "marks alone", x: 24, y: 34 }, mark))],
  terrain: (code) => [sampleTile(code)],
  fog: (kind) => [sampleCover({ class: kind })],
  height: (level) => [
    sampleCover({ class: "raised", "fill-opacity": level * 0.07 }),
    svg("path", { class: "drop", d: "M46 0v48", "stroke-width": 1.5 * level }),
    svg("text", { class: "level", x: 3, y: 29 }, level),
  ],
  outline: (kind) => [outline([0, 0], kind)],
};
const OUTLINES = ["Outlines", [
  [["outline", "focus"], "The latest action, from and to"],
  [["outline", "habit-tile"], "What a bad habit is about"],
]];

function drawKey() {
  byId("samples").replaceChildren(...[...game.key, OUTLINES].map(([heading, entries]) =>
    html("section", {}, html("h2", {}, heading), html("ul", {}, ...entries.map(([[painter, ...sample], meaning]) =>
      html("li", {},
        svg("svg", { viewBox: `0 0 ${TILE} ${TILE}`, "aria-hidden": true }, sampleTile("p"), ...PAINTERS[painter](...sample)),
        meaning))))));
}
