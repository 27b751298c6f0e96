// What the analysis says of the turn, and its better turn on the board and as calls.

const reviewAt = (index) =>
  index ? game.reviews.find(({ seat, turn }) => seat === steps[index].seat && turn === steps[index].turn) : null;
const stepsLabelled = (...labels) =>
  game.reviews.filter(({ label }) => labels.includes(label)).map(({ step }) => step);
const blunders = stepsLabelled("blunder"), mistakes = stepsLabelled("blunder", "mistake");

// `played` is how many calls of the better turn are on the board, or null if it is not shown.
function drawReview(review, played) {
  byId("review").hidden = !review;
  byId("better").hidden = played === null;
  layers.better.replaceChildren(...(played === 0 ? betterParts(review.better) : []));
  byId("story-of-game").hidden = !game.story || now.view > 0 || now.step < last;
  byId("story-of-game").textContent = text(game.story);
  if (!review) return;
  byId("review").className = review.label ?? "";
  byId("label").textContent = review.verdict;
  byId("change").textContent = `${text(review.change)}. ${chanceAfter(review)}`;
  byId("why").textContent = text(review.why);
  byId("show-better").hidden = !review.better.length;
  byId("show-better").ariaPressed = String(played !== null);
  byId("better").replaceChildren(...review.better.map((row, index) =>
    html("li", { "aria-current": index + 1 === played },
      html("button", { "data-played": index + 1 }, html("code", {}, text(row[4]))))));
  centre(byId("better"), played - 1);
}

// The chance that the chart shows: player 1's on the true board, or a player's own in its view.
function chanceAfter({ seat, after, true_chance: truth }) {
  if (now.view) return now.view === seat ? `As far as it knew, that left it ${Math.round(after)}%.` : "";
  return `On the true board, player 1's chance after it is ${Math.round(seat === 1 ? truth : 100 - truth)}%.`;
}

// Each call is an arrow if it goes from one tile to another, else a ring. A tile has its first number.
function betterParts(rows) {
  const shapes = [], numbers = new Map();
  rows.forEach(([, , from, to, , tool], index) => {
    if (!to) return;
    const [x, y] = middleOf(to), sort = { move: "move", attack: "blow", paralyze: "blow" }[tool] ?? "deed";
    shapes.push(from && String(from) !== String(to)
      ? arrow(from, to, `planned ${sort}`, tool === "move" ? 6 : 18)
      : svg("circle", { class: `planned ${sort}`, cx: x, cy: y, r: 21 }));
    if (!numbers.has(String(to))) numbers.set(String(to), svg("text", { class: "order", x: x - 14, y: y - 12 }, index + 1));
  });
  return [...shapes, ...numbers.values()];
}
