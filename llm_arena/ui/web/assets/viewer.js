// Showing a step, and the controls that choose it.

const STEP_MILLISECONDS = 700;
const timers = { play: null, address: null };
const within = (number, most) => Math.max(0, Math.min(most, Math.trunc(number) || 0));

function draw(glides = false) {
  const { variation, played } = now, step = steps[now.step];
  const rows = variation?.rows.slice(0, played) ?? [];
  const frame = withChanges(frameAt(viewer(), now.step), rows);
  const [, story, from, to] = variation ? rows.at(-1) ?? [] : game.views[viewer()][now.step];
  byId("board").classList.toggle("gliding", glides);
  document.body.classList.toggle("imagined", Boolean(variation));
  drawHeader();
  drawPlayers(frame);
  drawReview();
  drawCalls();
  drawDetails();
  drawChart();
  drawBoard(frame, from, to, habitsAt(step).flatMap(([, tiles]) => tiles));
  byId("story").replaceChildren(...habitNotes(step), text(story) || caption(step));
  write("position", position(step));
  byId("continue").disabled = !canContinue();
  // Browsers limit how often the address may change.
  clearTimeout(timers.address);
  timers.address = setTimeout(() => history.replaceState(null, "", address()), 150);
}

function position(step) {
  if (now.variation) return `Call ${now.played} of ${now.variation.rows.length}`;
  return `Step ${isKnown(step) ? step.number : actionsBefore()} of ${parseInt(steps[last].number)}`;
}

function caption(step) {
  if (now.variation) return now.played ? "The turn ends." : "Step forward, or press Play, to see it played.";
  if (!step.index) return "The opening position. Press Play, or step with the arrow keys.";
  if (!step.turn.seat) return step.isOpening ? ALL_IN : `Turn ${step.turn.number}: ${text(step.label)}.`;
  if (step.isOpening) return `Turn ${step.turn.number}: player ${step.turn.seat} is to play.`;
  if (viewer() && viewer() !== step.turn.seat) return `Player ${viewer()} sees nothing of this.`;
  return [text(step.label), text(step.verdict)].filter(Boolean).join(" · ");
}

function pause() {
  clearTimeout(timers.play);
  timers.play = null;
  byId("play").textContent = "Play";
}

function go(step = now.step) {
  pause();
  Object.assign(now, { step: within(step, last), variation: null, played: 0 });
  draw();
}

function goToVariation(variation, played = 0) {
  pause();
  Object.assign(now, { step: variation.origin, variation, played: within(played, variation.rows.length) });
  draw();
}

function goToTurn(turn) {
  if (!turn) return;
  now.whose = turn.seat;
  go(turn.first);
  scrollToBoard();
}

// On a phone, this brings the board and the verdict under it on to the screen together.
const scrollToBoard = () => byId("board-box").scrollIntoView({ block: "start" });

function leaveVariation() {
  go();
}

function toggleVariation(...kinds) {
  const variation = knownVariations(steps[now.step].turn).find(({ kind }) => kinds.includes(kind));
  if (variation && variation !== now.variation) goToVariation(variation);
  else leaveVariation();
}

function setView(view) {
  Object.assign(now, { view, reveal: false, whose: null, variation: null, played: 0 });
  draw();
}

const after = (list) => list.find((index) => index > now.step);
const before = (list) => list.findLast((index) => index < now.step);
const around = (list, isBack) => (isBack ? before(list) ?? list.at(-1) : after(list) ?? list[0]);
const openings = () => game.turns.map(({ first }) => first);
const isAtEnd = () => (now.variation ? now.played === now.variation.rows.length : now.step === last);

// One step on or back, through the variation if one is shown, and past what the player never saw.
function move(by) {
  if (now.variation) now.played = within(now.played + by, now.variation.rows.length);
  else now.step = (by > 0 ? after : before)(steps.filter(isKnown).map(({ index }) => index)) ?? now.step;
  draw(true);
}

function nudge(by) {
  pause();
  move(by);
}

function playOn() {
  if (!isAtEnd()) move(1);
  else if (now.variation) goToVariation(now.variation);
  else go(0);
  if (isAtEnd()) return pause();
  byId("play").textContent = "Pause";
  timers.play = setTimeout(playOn, STEP_MILLISECONDS / byId("speed").value);
}

function nextCostliest(isBack) {
  const turns = costliest(), rank = turns.indexOf(steps[now.step].turn);
  goToTurn(turns.at(rank < 0 ? 0 : (rank + (isBack ? -1 : 1)) % turns.length));
}

function nextMistake(isBack) {
  const firsts = costliest().map(({ first }) => first).sort((a, b) => a - b);
  goToTurn(steps[around(firsts, isBack)]?.turn);
}

const commands = {
  "back": () => nudge(-1),
  "forward": () => nudge(1),
  "previous-turn": () => go(before(openings())),
  "next-turn": () => go(after(openings()) ?? last),
  "next-fault": ({ shiftKey }) => go(around(knownFaults(), shiftKey)),
  "play": () => (timers.play ? pause() : playOn()),
  "link": offerLink,
  "continue": offerCommand,
  "reveal": () => {
    now.reveal = !now.reveal && viewer() > 0;
    draw();
  },
  "other-chart": () => {
    now.chance = !now.chance;
    drawChart();
  },
};
const keys = new Map(Object.entries({
  "ArrowLeft": commands["back"],
  "ArrowRight": commands["forward"],
  "ArrowUp": commands["previous-turn"],
  "ArrowDown": commands["next-turn"],
  "Home": () => go(0),
  "End": () => go(last),
  " ": commands["play"],
  "Escape": leaveVariation,
  "r": commands["next-fault"],
  "b": ({ shiftKey }) => nextCostliest(shiftKey),
  "m": ({ shiftKey }) => nextMistake(shiftKey),
  "t": () => toggleVariation("better", "solution"),
  "u": () => toggleVariation("reply"),
  "c": commands["other-chart"],
  "v": () => setView((viewer() + 1) % game.views.length),
  "x": commands["reveal"],
  "p": () => byId("prompt").toggleAttribute("open"),
  "?": () => byId("key").togglePopover(),
}));
const SCROLLING_KEYS = new Set(["ArrowUp", "ArrowDown", "Home", "End", " "]);

function onKey(event) {
  const { key, target } = event, command = keys.get(key.length === 1 ? key.toLowerCase() : key);
  if (!command || event.ctrlKey || event.metaKey || event.altKey) return;
  if (target.matches("select, textarea") || (key !== "?" && document.querySelector(":popover-open"))) return;
  // Someone who is reading the prompt or the thinking means to scroll it.
  if (SCROLLING_KEYS.has(key) && target.closest("#details")) return;
  event.preventDefault();
  command(event);
}

function setUpControls() {
  for (const [id, command] of Object.entries(commands)) byId(id).onclick = command;
  const seats = game.players.map((_, index) => index + 1), word = seats.length > 2 ? "P" : "Player ";
  byId("views").append(
    button({ class: "seat0" }, () => setView(0), "True board"),
    ...seats.map((seat) =>
      button({ class: `seat${seat}`, title: `What ${nameOf(seat)} sees` }, () => setView(seat), `${word}${seat} sees`)),
  );
  byId("whose").append(...seats.map((seat) => html("option", { value: seat }, `player ${seat}`)));
  byId("whose").onchange = ({ target }) => {
    now.whose = Number(target.value);
    target.blur();
    draw();
  };
  byId("scrub").oninput = (event) => go(event.target.valueAsNumber);
  byId("speed").onchange = (event) => event.target.blur();
  byId("prompt").ontoggle = ({ target }) => {
    drawPrompt();
    if (!target.open) return document.activeElement.blur();
    byId("details").focus({ preventScroll: true });
    target.scrollIntoView({ block: "start" });
  };
  addEventListener("keydown", onKey);
  // Some browsers press the focused button when the space bar comes up.
  addEventListener("keyup", (event) => {
    if (event.key === " " && !event.target.closest("#details, [popover]")) event.preventDefault();
  });
  addEventListener("hashchange", followAddress);
  addEventListener("resize", drawChart);
}

// Takes the same game, played further. A reader at its end follows it, and any other stays put.
function takeNewer(data) {
  const follows = now.step === last && !now.variation;
  game = data;
  for (const derive of derivations) derive();
  now.step = follows ? last : within(now.step, last);
  draw();
}

setUpBoard();
onGame(drawKey);
setUpControls();
followAddress();
