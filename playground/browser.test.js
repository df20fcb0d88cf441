// Drives the page in headless Chromium. Screenshots go to build/screenshots.
import assert from "node:assert/strict";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import * as user from "./browser.js";
import { radc } from "./build.js";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const SCREENSHOTS = join(ROOT, "build/screenshots");
const downloadPath = mkdtempSync(join(tmpdir(), "playground-"));

mkdirSync(SCREENSHOTS, { recursive: true });
const { page, close } = await user.open({ downloadBehavior: { policy: "allow", downloadPath } });

after(async () => {
  await close();
  rmSync(downloadPath, { recursive: true });
});

const [textOf, chord, enter, outcome, press] = ["textOf", "chord", "enter", "outcome", "press"].map(
  (action) => user[action].bind(undefined, page),
);
const screenshot = (name) => page.screenshot({ path: join(SCREENSHOTS, `${name}.png`) });

test("each example runs", async () => {
  for (const name of await page.$$eval("option", (all) => all.slice(1).map((one) => one.value))) {
    await page.select("#examples", name);
    await press("run");
    assert.match(await textOf("#status"), /status 0 /, name);
  }
});

test("a program reads the standard input", async () => {
  await page.select("#examples", "lisp");
  assert.equal(await press("run"), readFileSync(join(ROOT, "examples/lisp.out"), "utf8"));
  await screenshot("run");
});

test("markup in the output stays text", async () => {
  await enter('fn main() { @print("<b>é</b>"); }');
  await chord("Enter");
  assert.equal(await outcome(), "<b>é</b>");
});

test("an error is marked where it is", async () => {
  await enter('fn main() {\n    @print("😀{}", missing);\n}\n');
  assert.match(await press("run"), /^main\.rad:2:19: error/);
  assert.equal(await textOf(".cm-lintRange-error"), "missing");
  await screenshot("error");
});

test("a panic is marked where it is, after the output before it", async () => {
  await enter('fn main() {\n    @print("first\\n");\n    panic "second";\n}\n');
  assert.match(await press("run"), /^first\n.*second/s);
  assert.equal(await textOf(".cm-lintRange-error"), "panic");
  assert.match(await textOf("#status"), /status 101 /);
});

test("endless recursion ends with an error", async () => {
  await enter("fn f(n: u32) -> u32 { return f(n + 1) * n + 1; } fn main() { f(0); }");
  assert.match(await press("run"), /stack/);
});

test("endless output is cut off", async () => {
  await enter('fn main() { loop { @print("again\\n"); try! std::io::flush(); } }');
  assert.match(await press("run"), /^again\n/);
  assert.match(await textOf("#status"), /too long/);
});

test("an endless loop can be stopped, and the next run works", async () => {
  await enter('fn main() { @print("spinning"); try! std::io::flush(); loop {} }');
  await page.click("#run");
  await page.waitForSelector("#output ::-p-text(spinning)");
  await press("stop");
  await page.select("#examples", "hello");
  assert.equal(await press("run"), "Hello, world!\n");
});

test("the RIL is shown", async () => {
  await page.select("#examples", "shapes");
  const text = await press("ril");
  assert.ok(/^fn \$"main\./m.test(text) && !/^fn .*std::/m.test(text));
  await page.emulateMediaFeatures([{ name: "prefers-color-scheme", value: "dark" }]);
  await screenshot("ril");
});

test("the files of both targets download, and run", { timeout: 30_000 }, async () => {
  await page.select("#examples", "hello");
  for (const [target, name, magic] of [["riscv64", "main", "\x7fELF"], ["wasm32", "main.wasm", "\0asm"]]) {
    await press(target);
    while (!existsSync(join(downloadPath, name))) await sleep(20);
    assert.equal(readFileSync(join(downloadPath, name), "latin1").slice(0, 4), magic);
    assert.equal(radc("run", join(downloadPath, name)), "Hello, world!\n");
  }
});

test("the compiler rebuilds itself to a fixed point", async () => {
  assert.match(await press("bootstrap"), /Stage 2 equals stage 3/);
  await screenshot("bootstrap");
  await page.setViewport({ width: 420, height: 800 });
  await screenshot("narrow");
});

test("the text outlasts a reload", async () => {
  await enter("// kept");
  await page.reload();
  assert.equal(await textOf(".cm-content"), "// kept");
});

test("the manual of std finds an item by its name or its words, and goes there", async () => {
  await page.setViewport({ width: 1280, height: 720 });
  await page.goto(await page.$eval("#manual", (link) => link.href));
  const search = async (words) => {
    await page.keyboard.press("/");
    await page.keyboard.type(words);
    return textOf("#found li > :first-child");
  };
  assert.equal(await search("sin"), "std::math::sin");
  await screenshot("search");
  await Promise.all([page.waitForNavigation(), page.keyboard.press("Enter")]);
  assert.match(await textOf("section:target"), /^fn sin\(x: f64\) -> f64/);
  await screenshot("manual");

  // This one is on the same page, which the results must uncover again.
  assert.equal(await search("math cos"), "std::math::cos");
  await page.keyboard.press("Enter");
  await page.waitForSelector("#cos:target", { visible: true });

  await page.reload();
  assert.match(await search("growable array"), /^std::vec/);
  await page.keyboard.type(" <img src=x>");
  assert.equal(await textOf("#found"), "Nothing has those words.");
});
