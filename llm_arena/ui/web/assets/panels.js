// The players, the turn's calls, and all that is on record about one step.

const ROLES = {
  system: "System prompt", tools: "Tools", user: "Message", assistant: "Its reply",
  tool: "Tool result", question: "Question",
};
let listedTurn;
onGame(() => { listedTurn = null; });

function drawPlayers(index, frame) {
  const spent = steps.findLast((step, at) => at <= index && step.exchange)?.exchange.spent ?? [];
  const material = game.material.findLast(([at]) => at <= index);
  byId("players").replaceChildren(...game.players.map(({ name, detail }, at) => {
    const gold = frame.get("gold")[at], moving = index && steps[index].seat === at + 1;
    const purse = gold === null ? "gold hidden" : `${figure(gold)} gold`;
    return html("div", { class: `player seat${at + 1}${moving ? " moving" : ""}` },
      html("strong", {}, `${at + 1}. ${name}`),
      html("small", {}, detail),
      html("span", {}, `${figure(material[at + 1])} material · ${purse}`),
      html("small", { class: "spent" }, text(spent[at] ?? 0)));
  }));
}

function drawCalls(index) {
  const [start, final] = turnSpan(index), list = byId("calls");
  if (start !== listedTurn) {
    listedTurn = start;
    const { seat, turn } = steps[start];
    const limit = game.maxTurns ? ` of ${game.maxTurns}` : "";
    byId("turn-title").textContent = `Turn ${turn}${limit}: ${game.players[seat - 1].name}`;
    byId("turn").className = `seat${seat}`;
    list.replaceChildren(...steps.slice(start, final + 1).map((step, offset) =>
      html("li", { class: step.fault ? "refused" : "" },
        html("button", { "data-step": start + offset },
          html("code", {}, text(step.label)), html("small", {}, text(step.verdict))))));
  }
  [...list.children].forEach((item, offset) => item.ariaCurrent = String(start + offset === index));
  centre(list, index - start);
}

function centre(list, place) {
  const current = list.children[place];
  // scrollIntoView would scroll the whole page too.
  list.scrollTop = current ? current.offsetTop - (list.clientHeight - current.clientHeight) / 2 : 0;
}

function drawDetails(index) {
  const step = steps[index], { exchange } = step;
  const show = (id, words) => {
    byId(id).textContent = words ?? "";
    byId(id).parentNode.hidden = !words;
  };
  show("call", text(step.call));
  show("result", text(step.result || step.verdict) || text(game.views[0][index][1]));
  for (const id of ["thinking", "said", "usage"]) show(id, exchange && text(exchange[id]));
  show("notes", exchange && text(game.talks[exchange.talk].notes));
  byId("details").className = step.fault ? "refused" : "";
  byId("prompt").hidden = !exchange;
  drawPrompt(exchange);
}

function drawPrompt(exchange) {
  if (!exchange || !byId("prompt").open) return byId("messages").replaceChildren();
  const messages = game.talks[exchange.talk].messages.slice(0, exchange.length);
  if (exchange.question) messages.push(["question", exchange.question]);
  byId("messages").replaceChildren(...messages.map(([role, words]) => {
    const sameAllGame = role === "system" || role === "tools";
    return html("details", sameAllGame ? {} : { open: "" },
      html("summary", {}, ROLES[role] ?? "Message"), html("pre", {}, text(words)));
  }));
}
