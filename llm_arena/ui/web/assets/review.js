// What the analysis says of the turn, the turns that might have been played, and the costliest turns.

const rankedSeat = () => knower() || now.whose || now.view || game.mostAtFault;
const costliest = () => game.costliest[rankedSeat() - 1].map((index) => game.turns[index]);
const knownVariations = (turn) => (isHidden(turn.seat) ? [] : turn.variations);
const isJudged = () => game.turns.some(({ review }) => review);

function drawReview() {
  const { turn } = steps[now.step], review = isHidden(turn.seat) ? null : turn.review;
  byId("review").className = review?.label ?? "";
  write("label", review && (knower() ? review.verdictAsKnown : review.verdict));
  write("change", review ? `${text(review.change)}. ${chanceAfter(turn)}` : whyNoReview(turn));
  write("why", review && text(knower() ? review.whyAsKnown : review.why[viewer()]));
  write("story-of-game", !knower() && !now.variation && now.step === last && text(game.story));
  drawVariations(turn);
  byId("review").hidden = !byId("change").textContent && !byId("variations").children.length;
  drawCostliest(turn);
}

function whyNoReview({ seat }) {
  if (!isJudged()) return game.unjudged;
  return isHidden(seat) ? `The review of player ${seat}'s turn is hidden in this view.` : "This turn has not been judged.";
}

function chanceAfter({ seat, review }) {
  if (knower()) return `As far as it knew, that left it ${Math.round(review.after)}%.`;
  return `On the true board, player ${seat} then had ${Math.round(review.true_chance)}%.`;
}

function drawVariations(turn) {
  const variations = knownVariations(turn), tabs = byId("variations");
  const leavesView = now.view > 0 && !now.reveal;
  refill(tabs, [turn.first, variations.length, leavesView], () => (variations.length ? [
    button({ "data-kind": "played" }, leaveVariation, "As played"),
    ...variations.map((each) => button({ "data-kind": each.kind }, () => goToVariation(each),
      leavesView && !each.view && game.fog ? `${each.title} (true board)` : each.title)),
  ] : []));
  for (const tab of tabs.children) tab.ariaPressed = String(tab.dataset.kind === (now.variation?.kind ?? "played"));
}

function drawCostliest(shown) {
  const list = byId("ranking"), turns = costliest();
  byId("costliest").hidden = !isJudged();
  Object.assign(byId("whose"), { value: rankedSeat(), disabled: knower() > 0 });
  refill(list, rankedSeat(), () => (turns.length ? turns.map((turn) => {
    const { label, loss } = turn.review;
    const look = { class: label, title: `${label}: it gave away ${Math.round(loss)} points` };
    return button(look, () => goToTurn(turn), `Turn ${turn.number} `, html("b", {}, `−${Math.round(loss)}`));
  }) : [html("small", {}, "None gave much away.")]));
  turns.forEach((turn, rank) => list.children[rank].ariaPressed = String(turn === shown));
  const current = list.children[turns.indexOf(shown)];
  if (current) list.scrollLeft = current.offsetLeft - (list.clientWidth - current.clientWidth) / 2;
}
