// Where the viewer is in the game, and the controls that change it.

const STEP_MILLISECONDS = 700;
// `better` is how many calls of the turn's better turn have been played, or null for the game itself.
const now = {
  step: 0, view: 0, better: null, chance: game.reviews.length > 0, timer: null, addressTimer: null,
};
const address = () =>
  `#step=${now.step}${now.view ? `&view=${now.view}` : ""}${now.better === null ? "" : `&better=${now.better}`}`;
const within = (number, most) => Math.max(0, Math.min(most, Math.trunc(number) || 0));

function show(step, view = now.view, better = null) {
  const glides = Math.abs(step - now.step + better - now.better) === 1 && view === now.view;
  const review = reviewAt(within(step, last));
  now.better = better !== null && review?.better.length ? within(better, review.better.length) : null;
  // A better turn is in its player's view, where the units have the names that its calls use.
  [now.step, now.view] = now.better === null
    ? [within(step, last), within(view, game.players.length)] : [review.step, review.seat];
  const rows = review?.better.slice(0, now.better);
  const [frame, [, story, from, to]] = now.better === null
    ? [frameAt(now.view, now.step), game.views[now.view][now.step]]
    : [withChanges(frameAt(now.view, now.step - 1), rows), rows.at(-1) ?? [null, 0]];
  byId("board").classList.toggle("gliding", glides);
  byId("board").classList.toggle("imagined", now.better !== null);
  drawBoard(frame, from, to);
  drawChart(now.step, now.view, now.chance);
  drawPlayers(now.step, frame);
  drawReview(review, now.better);
  drawCalls(now.step);
  drawDetails(now.step);
  byId("story").textContent = text(story) || caption(steps[now.step]);
  byId("position").textContent = `Step ${figure(now.step)} of ${figure(last)}`;
  byId("scrub").value = now.step;
  fill(byId("link"), { href: address() }, []).textContent = "Copy link";
  [...byId("views").children].forEach((each, at) => each.ariaPressed = String(at === now.view));
  // Browsers limit how often the address may change.
  clearTimeout(now.addressTimer);
  now.addressTimer = setTimeout(() => history.replaceState(null, "", address()), 150);
}

function caption(step) {
  if (!now.step) return "The opening position. Press Play, or step with the arrow keys.";
  if (now.better !== null) return now.better ? "The better turn ends." : "The better turn. Step forward to play it.";
  if (now.view && now.view !== step.seat) return `Player ${now.view} sees nothing of this.`;
  return [text(step.label), text(step.verdict)].filter(Boolean).join(" · ");
}

function pause() {
  clearTimeout(now.timer);
  now.timer = null;
  byId("play").textContent = "Play";
}

function playOn() {
  show(now.step === last ? 0 : now.step + 1);
  if (now.step === last) return pause();
  byId("play").textContent = "Pause";
  now.timer = setTimeout(playOn, STEP_MILLISECONDS / byId("speed").value);
}

function go(step) {
  pause();
  show(step ?? now.step);
}

function goToBetter(step, played = 0) {
  pause();
  if (step) show(step, now.view, played);
}

const nudge = (by) => (now.better === null ? go(now.step + by) : goToBetter(now.step, now.better + by));

const after = (list) => list.find((step) => step > now.step);
const before = (list) => list.findLast((step) => step < now.step);
const worst = blunders.length ? blunders : mistakes;
const commands = {
  "back": () => nudge(-1),
  "forward": () => nudge(1),
  "previous-turn": () => go(before(turnStarts)),
  "next-turn": () => go(after(turnStarts) ?? last),
  "previous-fault": () => go(before(faults) ?? faults.at(-1)),
  "next-fault": () => go(after(faults) ?? faults[0]),
  "previous-blunder": () => goToBetter(before(worst) ?? worst.at(-1)),
  "next-blunder": () => goToBetter(after(worst) ?? worst[0]),
  "show-better": () => (now.better === null ? goToBetter(now.step) : go(now.step)),
  "other-chart": () => {
    now.chance = !now.chance && game.reviews.length > 0;
    drawChart(now.step, now.view, now.chance);
  },
  "play": () => (now.timer ? pause() : playOn()),
};
const keys = new Map(Object.entries({
  "ArrowLeft": commands["back"],
  "ArrowRight": commands["forward"],
  "ArrowUp": commands["previous-turn"],
  "ArrowDown": commands["next-turn"],
  "Home": () => go(0),
  "End": () => go(last),
  " ": commands["play"],
  "r": (event) => commands[event.shiftKey ? "previous-fault" : "next-fault"](),
  "b": (event) => commands[event.shiftKey ? "previous-blunder" : "next-blunder"](),
  "m": (event) => goToBetter(event.shiftKey ? before(mistakes) ?? mistakes.at(-1) : after(mistakes) ?? mistakes[0]),
  "Escape": () => go(),
  "t": commands["show-better"],
  "c": commands["other-chart"],
  "v": () => show(now.step, (now.view + 1) % game.views.length),
  "p": () => byId("prompt").toggleAttribute("open"),
}));

function onKey(event) {
  const command = keys.get(event.key.length === 1 ? event.key.toLowerCase() : event.key);
  if (!command || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.id === "speed") return;
  event.preventDefault();
  command(event);
}

function followAddress() {
  const asked = new URLSearchParams(location.hash.slice(1));
  pause();
  const view = Number(asked.get("view")), turn = Number(asked.get("turn"));
  const opening = turnStarts.find((at) => at && steps[at].turn === turn && steps[at].seat === (view || 1));
  show(opening ?? Number(asked.get("step")), view, asked.has("better") ? Number(asked.get("better")) : null);
}

function setUpControls() {
  for (const [id, command] of Object.entries(commands)) byId(id).onclick = command;
  const names = ["True board", ...game.players.map(({ name }, at) => `${at + 1}. ${name} sees`)];
  names.forEach((name, view) => {
    const button = html("button", { class: `seat${view}` }, name);
    button.onclick = () => show(now.step, view);
    byId("views").append(button);
  });
  onGame(() => {
    byId("faults").hidden = !faults.length;
    byId("next-fault").textContent = `Next refused (${figure(faults.length)})`;
    byId("scrub").max = last;
  });
  byId("blunders").hidden = !worst.length;
  byId("next-blunder").textContent = `Next ${blunders.length ? "blunder" : "mistake"} (${figure(worst.length)})`;
  byId("scrub").oninput = (event) => go(event.target.valueAsNumber);
  byId("speed").onchange = (event) => event.target.blur();
  byId("prompt").ontoggle = ({ target }) => {
    drawPrompt(steps[now.step].exchange);
    if (target.open) target.scrollIntoView({ block: "start" });
  };
  byId("lists").onclick = (event) => {
    const { step, played } = event.target.closest("button")?.dataset ?? {};
    if (step) go(Number(step));
    if (played) goToBetter(now.step, Number(played));
  };
  byId("link").onclick = ({ target }) => navigator.clipboard?.writeText(target.href).then(
    () => { target.textContent = "Copied"; },
    () => { target.textContent = "See the address bar"; },
  );
  addEventListener("keydown", onKey);
  // Some browsers press the focused button when the space bar comes up.
  addEventListener("keyup", (event) => event.key === " " && event.preventDefault());
  addEventListener("hashchange", followAddress);
}

// Takes the same game, played further. A reader at its end follows it, and any other stays put.
function takeNewer(data) {
  const follows = now.step === last && now.better === null;
  game = data;
  for (const derive of derivations) derive();
  show(follows ? last : now.step, now.view, now.better);
}

setUpBoard();
onGame(setUpChart);
setUpControls();
followAddress();
