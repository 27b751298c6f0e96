"use strict";
// Asking the server for news, over and over.

const POLL_MILLISECONDS = 1000, REST = 3;

// `ask` gives true to be called again at once. A slow answer earns the server a longer rest.
async function poll(ask, tell) {
  for (;;) {
    const began = performance.now();
    let isUrgent = false;
    if (!document.hidden) {
      try {
        isUrgent = await ask();
        tell("");
      } catch (error) {
        tell(error.message);
      }
    }
    const rest = isUrgent ? 100 : Math.max(POLL_MILLISECONDS, REST * (performance.now() - began));
    await new Promise((resolve) => setTimeout(resolve, rest));
  }
}

const parsed = (page) => new DOMParser().parseFromString(page, "text/html");

async function fetched(address) {
  const response = await fetch(address).catch(() => {
    throw new Error("The viewer does not answer, so this page may be out of date.");
  });
  if (response.ok) return response;
  throw new Error(parsed(await response.text()).getElementById("why")?.textContent ?? response.statusText);
}

// Hands `take` the game of this page whenever it has changed.
function pollGame(take, tell) {
  let since = "";
  poll(async () => {
    const response = await fetched(`${location.pathname}?${new URLSearchParams({ since })}`);
    if (response.status === 204) return;
    const news = await response.json();
    since = news.stamp;
    take(news);
  }, tell);
}
