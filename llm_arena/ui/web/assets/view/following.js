// Follows an unfinished game in its replay page, with each model's latest reply beside the board.

const live = {
  state: html("span", { id: "live-state", role: "status" }),
  toLatest: html("button", { id: "to-latest" }, "Go to the latest step"),
  replies: html("div", { id: "replies" }),
  news: null,
  drawn: "",
};

function drawReplies() {
  const isAtEnd = now.step === last;
  // A player's view holds only what that player knew.
  const replies = (live.news?.replies ?? []).filter(({ seat }) => isAtEnd && !isHidden(seat));
  live.toLatest.hidden = isAtEnd;
  if (live.drawn === (live.drawn = JSON.stringify(replies))) return;
  live.replies.replaceChildren(...replies.map(({ seat, name, turn, thinking, said, calls }) =>
    html("div", { class: `seat${seat}` },
      html("h2", {}, `${seat}. ${name}, turn ${turn}`),
      html("p", { class: "thinking" }, thinking), html("p", {}, said), html("code", {}, calls))));
}

function takeNews(news) {
  live.news = news;
  takeNewer(news.game);
  drawReplies();
  if (!news.over) return;
  // The finished game's page has more than its steps: the result, and what decided it.
  history.replaceState(null, "", address());
  location.reload();
}

document.querySelector("aside").prepend(
  html("section", { id: "live" }, html("p", {}, live.state, live.toLatest), live.replies));
live.toLatest.onclick = () => go(last);
new MutationObserver(drawReplies).observe(byId("position"), { childList: true });
if (!location.hash) go(last);
pollGame(takeNews, (trouble) => { live.state.textContent = trouble || live.news.state; });
