/* global document, ITEMS */
// Shows, in place of the page, the items that hold each word typed: by name first, then by summary.
const [box, found] = ["input", "#found"].map((selector) => document.querySelector(selector));
const MAX_SHOWN = 50;

const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

/** How well an item fits, from 0 for the best; or nothing. */
function rank([path, , summary], words) {
  const holdsAll = (text) => words.every((word) => text.toLowerCase().includes(word));
  const name = path.toLowerCase().split(/[.:]/).at(-1);
  if (holdsAll(path)) return name === words.at(-1) ? 0 : name.startsWith(words.at(-1)) ? 1 : 2;
  return holdsAll(`${path} ${summary}`) ? 3 : undefined;
}

function row([textContent, href, summary]) {
  const item = element("li");
  item.append(element("a", { textContent, href }), element("span", { textContent: summary }));
  return item;
}

function search() {
  const words = box.value.toLowerCase().split(" ").filter(Boolean);
  if (words.length === 0) return found.replaceChildren();
  const fits = ITEMS.map((item) => ({ item, rank: rank(item, words) })).filter((it) => it.rank >= 0);
  fits.sort((a, b) => a.rank - b.rank || a.item[0].length - b.item[0].length);
  found.replaceChildren(...fits.slice(0, MAX_SHOWN).map(({ item }) => row(item)));
  if (fits.length === 0) found.append(element("li", { textContent: "Nothing has those words." }));
}

function clear() {
  box.value = "";
  search();
}

box.addEventListener("input", search);
// A link may lead into this very page, which must then show again.
found.addEventListener("click", ({ target }) => target.href && clear());
document.addEventListener("keydown", (event) => {
  if (event.target === box && event.key === "Enter") found.querySelector("a")?.click();
  if (event.target !== box && event.key === "/") {
    event.preventDefault();
    box.focus();
  }
});
document.querySelector("[aria-current]").scrollIntoView({ block: "nearest" });
