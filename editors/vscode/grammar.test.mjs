// Tries the grammar on the tokeniser that VS Code uses.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import oniguruma from "vscode-oniguruma";
import textmate from "vscode-textmate";

const read = (path, encoding = "utf8") => readFileSync(new URL(path, import.meta.url), encoding);

await oniguruma.loadWASM(read("node_modules/vscode-oniguruma/release/onig.wasm", null));
const grammar = await new textmate.Registry({
  onigLib: Promise.resolve(oniguruma),
  loadGrammar: async () => JSON.parse(read("rad.tmLanguage.json")),
}).loadGrammar("source.rad");

/** Each coloured token of a line, after the first word of its scope. */
function coloured(line) {
  const tokens = grammar.tokenizeLine(line, textmate.INITIAL).tokens.filter((it) => it.scopes.length > 1);
  return tokens.map((it) => `${it.scopes[1].split(".")[0]} ${line.slice(it.startIndex, it.endIndex)}`);
}

test("each kind of token has its scope", () => {
  assert.deepEqual(coloured(String.raw`let v: Vec<u8> = f(0..1.5e-3, '"', "\" // if"); @print // if`), [
    "keyword let", "entity Vec", "storage u8", "entity f", "constant 0", "constant 1.5e-3",
    `string '"'`, String.raw`string "\" // if"`, "support @print", "comment // if",
  ]);
});

test("the grammars of both editors know each keyword of the scanner", () => {
  const words = [...read("../../bootstrap/syntax/src/token.rs").matchAll(/#\[token\("([a-z]+)"/g)];
  const vim = read("../vim/syntax/rad.vim").match(/^syntax keyword .*/gm).join(" ").split(" ");
  assert.ok(words.length > 40);
  for (const [, word] of words) {
    assert.equal(coloured(word).length, 1, word);
    assert.ok(vim.includes(word), word);
  }
});
