// Keeps a list up to date. The server writes the whole page, and only what differs is changed here,
// so that focus, selections, scrolling and the boards' frames stay as they are.

const content = document.getElementById("content");
const keyOf = (node) => node.id || node.dataset?.key || node.nodeName;
let asked = 0;

function morph(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeType !== Node.ELEMENT_NODE) return void (old.data = fresh.data);
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  const wanted = [...fresh.childNodes].filter(counts), keys = new Set(wanted.map(keyOf));
  for (const child of [...old.childNodes]) if (!keys.has(keyOf(child)) || !counts(child)) child.remove();
  let place = old.firstChild;
  for (const child of wanted) {
    if (place && keyOf(place) === keyOf(child)) {
      morph(place, child);
      place = place.nextSibling;
    } else old.insertBefore(child, place);
  }
  while (place) {
    const surplus = place;
    place = place.nextSibling;
    surplus.remove();
  }
}

// White space between blocks would put the two lists of children out of step.
const counts = (node) => node.nodeType !== Node.TEXT_NODE || node.data.trim() || node.parentNode.matches("p, td");

async function update() {
  const number = ++asked, page = await (await fetched(location.href)).text();
  if (number === asked) morph(content, parsed(page).getElementById("content"));
  return "busy" in content.dataset;
}

function tell(trouble) {
  Object.assign(document.getElementById("trouble"), { textContent: trouble, hidden: !trouble });
}

async function ask(query) {
  history.replaceState(null, "", `${location.pathname}${query.size ? "?" : ""}${query}#games`);
  await update().catch((error) => tell(error.message));
}

content.addEventListener("submit", (event) => event.preventDefault());
content.addEventListener("input", ({ target }) => {
  if (!target.validity.valid) return;
  const query = new URLSearchParams(location.search);
  query.delete("page");
  if (target.value) query.set(target.name, target.value);
  else query.delete(target.name);
  ask(query);
});
content.addEventListener("click", async (event) => {
  const link = event.target.closest("a[data-query]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const turnsPage = link.closest("#pages");
  await ask(new URLSearchParams(link.search));
  document.getElementById("filters").reset();
  if (turnsPage) document.getElementById("games").scrollIntoView();
});

setTimeout(() => poll(update, tell), "busy" in content.dataset ? 0 : POLL_MILLISECONDS);
