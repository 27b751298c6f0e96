"use strict";
// Text reaches the page as text nodes only: nothing here parses HTML.

let game = JSON.parse(document.getElementById("game").textContent);
const byId = (id) => document.getElementById(id);
const text = (number) => game.texts[number];
const figure = (number) => number.toLocaleString("en");

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS(byId("art").namespaceURI, tag), attributes, children);

// `llm-arena view` hands an open page newer data. What is worked out from `game` goes in one of these.
const derivations = [];
function onGame(derive) {
  derivations.push(derive);
  derive();
}

// `steps` has each place at which the viewer can stop: a turn's opening, or a call.
let steps, last;
onGame(() => {
  steps = game.turns.flatMap((turn) => game.steps.slice(turn.first, turn.last + 1).map(
    ([number, canContinue, label, aliases, verdict, fault, call, result, exchange, spent, habits], offset) => ({
      index: turn.first + offset, turn, isOpening: !offset, number, canContinue, label, aliases, verdict, fault,
      call, result, exchange: game.exchanges[exchange], spent, habits,
    })));
  last = steps.length - 1;
});

// Where the viewer is. While a `variation` is shown, `played` of its calls are on the board.
const now = { step: 0, view: 0, reveal: false, variation: null, played: 0, whose: null, chance: true };
const viewer = () => now.variation?.view ?? now.view;
// Whose knowledge the panels keep to, or 0 if they show everything.
const knower = () => (now.reveal ? 0 : viewer());
// A round that is played out for all players is a turn of seat 0, which has no calls to hide.
const isHidden = (seat) => knower() > 0 && seat > 0 && knower() !== seat;
const nameOf = (seat) => game.players[seat - 1]?.name ?? "all players";

function isKnown({ index, turn, isOpening }) {
  if (!knower() || knower() === turn.seat || isOpening || index === last) return true;
  return game.views[knower()][index][1] > 0;
}

// Refills an element only when `key` changes, so that it keeps its focus and its scroll.
const filledFor = new Map();
// Newer data changes no prompt, and one may be open for reading.
onGame(() => filledFor.forEach((_, element) => element.id === "messages" || filledFor.delete(element)));
function refill(element, key, children) {
  if (filledFor.get(element) === String(key)) return;
  filledFor.set(element, String(key));
  element.replaceChildren(...children());
}

function button(attributes, onclick, ...children) {
  return Object.assign(html("button", attributes, ...children), { onclick });
}
