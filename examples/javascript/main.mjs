import load, { Panic } from "./words.mjs";

const found = [];
const words = await load({ env: { onWord: (word) => found.push(word) } });

console.log(words.countWords("déjà  vu again"), found.join("|"));
console.log(words.squares(5).join(" "));

const samples = new Float32Array([1, -2, 0.5]);
words.scale(samples, 3);
console.log(samples.join(" "));

try {
  words.dayName(7);
} catch (error) {
  console.log(error instanceof Panic, error.message);
}
console.log(words.dayName(1));
