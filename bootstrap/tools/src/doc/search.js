/* global document */
// Lists the items whose path holds each word typed, shortest first.
const ITEMS = [];

document.querySelector("input").addEventListener("input", ({ target }) => {
  const words = target.value.toLowerCase().split(" ").filter(Boolean);
  const matches = ([path]) => words.length > 0 && words.every((word) => path.toLowerCase().includes(word));
  const found = ITEMS.filter(matches).sort(([a], [b]) => a.length - b.length);
  const link = ([textContent, href]) => Object.assign(document.createElement("a"), { textContent, href });
  document.getElementById("found").replaceChildren(...found.slice(0, 30).map(link));
});
