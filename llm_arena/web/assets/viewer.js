// Where the viewer is in the game, and the controls that change it.

const STEP_MILLISECONDS = 700;
const now = { step: 0, view: 0, timer: null, addressTimer: null };
const address = () => `#step=${now.step}${now.view ? `&view=${now.view}` : ""}`;
const within = (number, most) => Math.max(0, Math.min(most, Math.trunc(number) || 0));

function show(step, view = now.view) {
  const glides = Math.abs(step - now.step) === 1 && view === now.view;
  now.step = within(step, last);
  now.view = within(view, game.players.length);
  const frame = frameAt(now.view, now.step), [, story, from, to] = game.views[now.view][now.step];
  byId("board").classList.toggle("gliding", glides);
  drawBoard(frame, from, to);
  drawChart(now.step);
  drawPlayers(now.step, frame);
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

const after = (list) => list.find((step) => step > now.step);
const before = (list) => list.findLast((step) => step < now.step);
const commands = {
  "back": () => go(now.step - 1),
  "forward": () => go(now.step + 1),
  "previous-turn": () => go(before(turnStarts)),
  "next-turn": () => go(after(turnStarts) ?? last),
  "previous-fault": () => go(before(faults) ?? faults.at(-1)),
  "next-fault": () => go(after(faults) ?? faults[0]),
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
  show(Number(asked.get("step")), Number(asked.get("view")));
}

function setUpControls() {
  for (const [id, command] of Object.entries(commands)) byId(id).onclick = command;
  const names = ["True board", ...game.players.map(({ name }, at) => `${at + 1}. ${name} sees`)];
  names.forEach((name, view) => {
    const button = html("button", { class: `seat${view}` }, name);
    button.onclick = () => show(now.step, view);
    byId("views").append(button);
  });
  byId("faults").hidden = !faults.length;
  byId("next-fault").textContent = `Next refused (${figure(faults.length)})`;
  byId("scrub").max = last;
  byId("scrub").oninput = (event) => go(event.target.valueAsNumber);
  byId("speed").onchange = (event) => event.target.blur();
  byId("prompt").ontoggle = ({ target }) => {
    drawPrompt(steps[now.step].exchange);
    if (target.open) target.scrollIntoView({ block: "start" });
  };
  byId("calls").onclick = (event) => {
    const chosen = event.target.closest("button");
    if (chosen) go(Number(chosen.dataset.step));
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

setUpBoard();
setUpChart();
setUpControls();
followAddress();
