// Keeps the board of a game in play at its latest position.

go(last);
pollGame((news) => takeNewer(news.game), () => {});
