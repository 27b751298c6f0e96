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

let steps, last, faults, turnStarts;
const stepsWhere = (test) => [...steps.keys()].filter((index) => test(steps[index], index));
onGame(() => {
  steps = game.steps.map(([seat, turn, label, verdict, fault, call, result, exchange]) => (
    { seat, turn, label, verdict, fault, call, result, exchange: game.exchanges[exchange] }
  ));
  last = steps.length - 1;
  faults = stepsWhere((step) => step.fault);
  turnStarts = stepsWhere((step, index) =>
    index < 2 || step.seat !== steps[index - 1].seat || step.turn !== steps[index - 1].turn);
});
const turnSpan = (index) => [
  turnStarts.findLast((at) => at <= Math.max(index, 1)),
  (turnStarts.find((at) => at > Math.max(index, 1)) ?? last + 1) - 1,
];
