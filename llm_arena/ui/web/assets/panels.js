// The players, the turn's calls, and all that is on record about one step.

const ROLES = {
  system: "System prompt", tools: "Tools", user: "Message", assistant: "Its reply",
  tool: "Tool result", question: "Question",
};
const ALL_IN = "Every player has ended its turn. What they ordered is now played out together.";

function write(id, words) {
  byId(id).textContent = words || "";
  byId(id).hidden = !words;
}

function drawHeader() {
  const isToCome = knower() > 0 && now.step < last;
  write("headline", isToCome ? "The result is hidden until the end." : game.headline);
  write("scores", !knower() && game.scores);
  [...byId("views").children].forEach((each, view) => each.ariaPressed = String(view === viewer()));
  byId("secrecy").hidden = !viewer();
  byId("secrecy").classList.toggle("revealed", now.reveal);
  write("secrecy-note", now.reveal
    ? `The panels show what player ${viewer()} could not know.` : `Only what player ${viewer()} knew is shown.`);
  write("reveal", now.reveal ? "Hide it again" : "Reveal the rest");
}

function playerCard(seat, frame) {
  const { name, detail } = game.players[seat - 1], gold = frame.get("gold")[seat - 1], step = steps[now.step];
  const isPartial = game.fog && gold === null;
  const worth = `${figure(frame.get("material")[seat - 1])} material${isPartial ? " in sight" : ""}`;
  const funds = gold || (gold === 0 && game.hasIncome) ? ` · ${figure(gold)} ${game.currency}` : "";
  const notes = text(frame.get("notes")?.[seat - 1] ?? 0);
  const facts = isHidden(seat) ? "" : [detail, !now.variation && text(step.spent[seat - 1])].filter(Boolean).join(" · ");
  const isMoving = (now.variation ?? step.turn).seat === seat;
  return html("div", { class: `player seat${seat}${isMoving ? " moving" : ""}` },
    html("strong", {}, `${seat}. ${name}`),
    html("span", {}, worth + funds),
    ...(notes ? [html("p", {}, notes)] : []),
    html("small", { title: facts }, facts));
}

function drawPlayers(frame) {
  const known = now.variation || knower() === viewer() ? frame : frameAt(0, now.step);
  write("note", text(known.get("note") ?? 0));
  const cards = game.players.map((_, index) => playerCard(index + 1, known));
  const teams = [...new Set(game.players.map(({ team }) => team))].filter(Boolean).sort();
  byId("players").replaceChildren(...(teams.length ? teams.map((team) =>
    html("div", { class: "team" },
      html("h2", {}, `Team ${team} ${team % 2 ? "●" : "■"}`),
      ...cards.filter((_, index) => game.players[index].team === team))) : cards));
}

const habitsAt = (step) => (isHidden(step.turn.seat) || now.variation ? [] : step.habits);
const habitNotes = (step) => habitsAt(step).map(([words]) => html("mark", {}, `It ${text(words[viewer()])}.`));
const callParts = (label, aliases) => [html("code", {}, text(label)), html("small", {}, text(aliases))];
const listRow = (place, onclick, ...parts) => html("li", { "data-place": place }, button({}, onclick, ...parts));

function stepRow(step, place, listed) {
  const { index, turn } = step;
  const phase = place && step.label !== listed[place - 1].label ? [html("small", {}, text(step.label))] : [];
  const parts = step.isOpening ? [html("small", {}, turn.seat ? "The turn begins" : "Every player has ended its turn")]
    : !turn.seat ? [...phase, html("span", {}, text(game.views[viewer()][index][1]))]
    : isHidden(turn.seat) ? [html("span", {}, text(game.views[knower()][index][1]) || "It sees nothing more.")]
    : [...callParts(step.label, step.aliases[viewer()]), html("small", {}, text(step.verdict))];
  const row = listRow(index, () => go(index), ...parts, ...habitNotes(step));
  row.classList.toggle("refused", Boolean(step.fault) && !isHidden(turn.seat));
  return row;
}

function variationRows(variation) {
  return [
    listRow(0, () => goToVariation(variation), html("small", {}, "From this position")),
    ...variation.rows.map(([, , , , label, aliases], index) =>
      listRow(index + 1, () => goToVariation(variation, index + 1), ...callParts(label, aliases))),
  ];
}

function drawCalls() {
  const { turn } = steps[now.step], { variation } = now, list = byId("calls");
  const limit = game.maxTurns ? ` of ${game.maxTurns}` : "", { seat } = variation ?? turn;
  const seen = knower() && knower() !== seat ? `, as player ${knower()} saw it` : "";
  write("turn-title", `${variation ? `${variation.title} for` : `Turn ${turn.number}${limit}:`} ${nameOf(seat)}${seen}`);
  byId("turn").className = `seat${seat}`;
  refill(list, [turn.first, variation?.kind, viewer(), knower()], () =>
    (variation ? variationRows(variation) : steps.slice(turn.first, turn.last + 1).filter(isKnown).map(stepRow)));
  const place = variation ? now.played : now.step;
  const current = [...list.children].findLast((row) => row.dataset.place <= place);
  for (const row of list.children) row.ariaCurrent = String(row === current);
  // scrollIntoView would scroll the whole page too.
  list.scrollTop = current.offsetTop - Math.max(0, list.clientHeight - current.clientHeight) / 2;
  const faults = knownFaults().length;
  write("next-fault", faults && !variation && `Next refused (${figure(faults)})`);
}

// The step whose record may be shown. A variation has none, since it was never played.
const shownStep = () => (now.variation || isHidden(steps[now.step].turn.seat) ? null : steps[now.step]);

function drawDetails() {
  const step = shownStep(), exchange = step?.exchange, reply = step?.isOpening ? null : exchange;
  const show = (id, words) => {
    byId(id).textContent = words || "";
    byId(id).parentNode.hidden = !words;
  };
  const { seat } = steps[now.step].turn;
  show("imagined", now.variation && text(now.variation.about));
  show("withheld", !step && !now.variation
    && `Player ${knower()} knew nothing of player ${seat}'s calls, results, prompt or thinking.`);
  show("call", step && text(step.call));
  show("result", step && text(step.result || step.verdict));
  // The line under the board is too short for a step in which much happens.
  const story = now.variation ? "" : text(game.views[viewer()][now.step][1]);
  show("events", (story.length > 120 || byId("result").parentNode.hidden) && story.replaceAll(". ", ".\n"));
  for (const id of ["thinking", "said", "usage"]) show(id, reply && text(reply[id]));
  show("notes", reply && text(game.talks[reply.talk].notes));
  show("aliases", reply && text(reply.aliases[viewer()]));
  show("opening", step?.isOpening && (seat ? `Player ${seat} has yet to make a call in this turn.` : ALL_IN));
  byId("details").classList.toggle("refused", Boolean(step?.fault));
  byId("prompt").hidden = !exchange;
  drawPrompt();
}

function drawPrompt() {
  const exchange = byId("prompt").open && shownStep()?.exchange;
  refill(byId("messages"), game.exchanges.indexOf(exchange), () => {
    if (!exchange) return [];
    const messages = game.talks[exchange.talk].messages.slice(0, exchange.length);
    if (exchange.question) messages.push(["question", exchange.question]);
    return messages.map(([role, words]) => {
      const sameAllGame = role === "system" || role === "tools";
      return html("details", sameAllGame ? {} : { open: "" },
        html("summary", {}, ROLES[role] ?? "Message"), html("pre", {}, text(words)));
    });
  });
}
