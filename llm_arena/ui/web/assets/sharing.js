// The address of what is shown, and the command that plays on from it.

function address() {
  const { number, isOpening, index, turn } = steps[now.step];
  // A turn's opening has the number of the step before it.
  const place = isOpening && index ? `&turn=${turn.number}&seat=${turn.seat}` : "";
  const variation = now.variation ? `&${now.variation.kind}=${now.played}` : "";
  return `#step=${number}${place}${now.view ? `&view=${now.view}` : ""}${now.reveal ? "&reveal" : ""}${variation}`;
}

function followAddress() {
  const asked = new URLSearchParams(location.hash.slice(1));
  const [number, turn] = [asked.get("step"), asked.get("turn")];
  now.view = within(Number(asked.get("view")), game.players.length);
  now.reveal = asked.has("reveal");
  const seat = asked.has("seat") ? Number(asked.get("seat")) : (turn && now.view) || null;
  const inTurn = steps.filter((step) => (!turn || step.turn.number === Number(turn)) && (seat === null || step.turn.seat === seat));
  // A seat may have two turns in a row, and then the second opens where the first ends.
  const numbered = inTurn.filter((each) => each.number === number);
  const step = numbered.find((each) => each.isOpening && asked.has("seat")) ?? numbered[0] ?? inTurn[0] ?? steps[0];
  const variation = step.turn.variations.find(({ kind }) => asked.has(kind));
  if (variation) goToVariation(variation, Number(asked.get(variation.kind)));
  else go(step.index);
  if (turn) scrollToBoard();
}

// A page that was opened from its record's folder knows where that is. No page holds the path.
function recordPath() {
  const { record, beside } = byId("continue").dataset;
  if (!beside || location.protocol !== "file:") return record;
  return decodeURIComponent(new URL(".", location).pathname).replace(/^\/(?=\w:)|\/$/g, "");
}

const shellWord = (word) => (/^[\w./:@+][\w./:@+-]*$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);
const actionsBefore = () => parseInt(steps[now.step].number);
const canContinue = () => steps[now.step].canContinue && !now.played;

// navigator.clipboard is missing over plain http, and this is not. If it fails, the text is selected.
function offer(about, words) {
  byId("offer").showPopover();
  write("offer-about", about);
  const box = Object.assign(byId("offer-text"), { value: words, rows: 3 });
  box.rows = Math.ceil(3 * box.scrollHeight / box.clientHeight);
  box.select();
  write("offer-status", document.execCommand("copy") ? "Copied." : "The browser would not copy it. Copy it by hand.");
}

const offerLink = () => offer("A link to this step and view.", new URL(address(), location).href);
const offerCommand = () => offer(
  `This plays on from here, with these players or any others.${game.command.includes("=URL") ? " For URL, put the server's address." : ""}`,
  `${game.command} --from ${shellWord(recordPath())} --at ${actionsBefore()}`,
);
